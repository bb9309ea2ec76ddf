"""What a plan means for one checkout, worked out from its files as they are now."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple, TypedDict

from memoryhub.curation.plan import Plan
from memoryhub.curation.standards import Drafts, reach
from memoryhub.curation.standards.placing import Placement, place, withdraw
from memoryhub.curation.standards.writing import bodies_in
from memoryhub.files.line_diff import DiffLine, diff_lines
from memoryhub.files.paths import printable
from memoryhub.files.text import decode
from projects import standards
from projects.checkouts import pending
from projects.checkouts.looking import Look, OutOfReach
from projects.checkouts.looking import look as look_at
from projects.models import Checkout, Remote, Rollout
from projects.standards.grounds import ground_of

TITLE = "Standard "  # It starts what history and commits say of each edit that a batch makes.
_LONGEST_LINE = 500
_THROUGH_GIT = "It comes from the repository, through a merge and a pull."


class ShownFile(TypedDict):
    name: str
    verb: str
    in_store: bool
    lines: list[DiffLine]


class Shown(TypedDict, total=False):
    """A placement as a plan stores and shows it. Its text is masked."""

    files: list[ShownFile]
    loading: list[str]  # The names of the readers that load it afterwards.
    warnings: list[str]
    remarks: list[str]
    pushed: list[tuple[str, str, str]]  # Each line's readers, its file and its text.
    dropped: list[str]


class Outline(NamedTuple):
    look: Look  # With the edits that wait, and every chosen agent counted as in use.
    title: str
    placement: Placement
    from_repository: list[str]  # The files that it leaves to git.

    @property
    def plan(self) -> Plan:
        return Plan(self.title, self.placement.changes)

    @property
    def look_afterwards(self) -> Look:
        return replace(self.look, survey=self.placement.after, actual=self.look.merged)

    def shown(self) -> Shown:
        placement, short = self.placement, self.look.workspace.short

        def safe(text: str) -> str:
            return printable(self.look.mask(text))

        files = []
        for path, before, after in placement.changes:
            lines = diff_lines(*(safe(decode(data or b"")) for data in (before, after)))
            files.append(
                ShownFile(
                    name=safe(self.look.workspace.name_of(path)),
                    verb="Creates" if before is None else "Deletes" if after is None else "Changes",
                    in_store=self.look.is_in_store(path),
                    lines=[line._replace(text=line.text[:_LONGEST_LINE]) for line in lines],
                )
            )
        losers: dict[tuple[str, str], list[str]] = {}
        for loss in placement.pushed:
            losers.setdefault((loss.path, loss.line), []).append(loss.reader)
        remarks = [f"{name} gets it too." for name in placement.bystanders]
        remarks += [
            f"{each.reader.name} gets it {each.times} times." for each in placement.gets if each.times > 1
        ]
        if names := ", ".join(self.from_repository):
            remarks.append(f"It gets {names} from its repository, once that is changed, merged and pulled.")
        warnings = [f"{each.reader.name}: {each.detail}" for each in placement.unserved]
        return Shown(
            files=files,
            loading=[safe(each.reader.name) for each in placement.gets if each.state is reach.State.LOADED],
            warnings=[safe(text) for text in (*warnings, *placement.stuck)],
            remarks=list(map(safe, remarks)),
            pushed=[
                (safe(", ".join(names)), safe(short(path)), safe(line)[:_LONGEST_LINE])
                for (path, line), names in losers.items()
            ],
            dropped=[safe(line)[:_LONGEST_LINE] for line in placement.dropped],
        )


def goes_beyond(now: Shown, seen: Shown) -> bool:
    """Whether it would touch a file or lose a line that the plan did not name."""

    def named(shown: Shown) -> Counter[str]:
        files, lost = shown.get("files", []), [line for *_, line in shown.get("pushed", [])]
        return Counter([*(file["name"] for file in files), *lost, *shown.get("dropped", [])])

    return bool(named(now) - named(seen))


def outline(look: Look, rollout: Rollout, *, may_push: bool = False) -> Outline:
    standard = rollout.standard
    wording = standards.wording_of(standard)
    is_meant = not rollout.is_withdrawal and standard in standards.applying_to(look.checkout.project_id)
    waiting, pulled = pending.awaited(look), _pulled(look, rollout)
    locks = dict.fromkeys(map(look.survey.source.resolve, pulled), _THROUGH_GIT)
    ground = ground_of(look, wording.runtimes, {**waiting, **pulled}, locks)
    if is_meant:
        title = f"{TITLE}{wording.name}, version {len(wording.versions)}"
        placement = place(ground, wording, may_push=may_push)
    else:
        title, placement = f"{TITLE}{wording.name}, withdrawn", withdraw(ground, wording)
    present = {path: document.text for path in pulled if (document := look.survey.document_at(path))}
    differing = [
        look.workspace.short(path)
        for path, data in pulled.items()
        if bodies_in(present.get(path, ""), wording) != bodies_in(decode(data or b""), wording)
    ]
    return Outline(replace(look, survey=ground.survey, merged=look), title, placement, differing)


def _pulled(look: Look, rollout: Rollout) -> Drafts:
    """For a clone whose repository is in the plan too: the files with the block, as a pull will bring them.

    Writing those here as well would get in the way of that pull.
    """
    checkout = look.checkout
    if checkout.origin_id or not checkout.remote or not look.workspace.root:
        return {}
    followed = Checkout.objects.filter(remote=checkout.remote, origin__in=Remote.objects.followed())
    if (item := rollout.items.filter(checkout__in=followed).select_related("checkout").first()) is None:
        return {}
    try:
        upstream = look_at(item.checkout)
    except OutOfReach:
        return {}
    wording, planned = standards.wording_of(rollout.standard), outline(upstream, rollout, may_push=True)
    after = planned.placement.after
    files = {}
    for seen in (upstream.survey, after):
        for holder in reach.holders(seen, wording):
            later = after.document_at(holder.path)
            if path := look.workspace.path_of(upstream.history_name(holder.path)):
                files[path] = later.file.data if later and later.file else None
    return files
