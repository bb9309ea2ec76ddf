"""Knowing a change that only carries out a standard. An admin has approved that already."""

from memoryhub.curation.standards import writing
from memoryhub.markdown.blocks import blocks_in
from projects import standards
from projects.models import Standard


def only_follows_standards(project_id: int, before: str | None, after: str | None) -> bool:
    """It adds or updates the blocks that apply, or removes others, and touches no other byte."""
    names = {block.name for text in (before, after) for block in blocks_in(text or "")}
    if not names:
        return False
    for standard in Standard.objects.filter(name__in=names).prefetch_related("versions"):
        wording = standards.wording_of(standard)
        old, new = (writing.blocks_of(text or "", wording) for text in (before, after))
        wanted = [wording.text] if standard in standards.applying_to(project_id) else []
        is_known = all(any(writing.says(block, text) for text in wording.versions) for block in old)
        if is_known and len(new) == len(wanted) and all(map(writing.says, new, wanted)):
            before, after = (text and writing.removed(text, wording).text for text in (before, after))
    return before == after
