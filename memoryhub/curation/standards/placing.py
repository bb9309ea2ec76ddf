"""The edits that make each chosen reader load a standard once, and those that take it out again."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from memoryhub.curation.plan import Change
from memoryhub.curation.standards import Ground, Wording, harm, reach, writing
from memoryhub.curation.standards.choosing import Option, cheapest
from memoryhub.curation.standards.harm import Loss, Trial
from memoryhub.curation.standards.places import Spot, rank_of, refusal, spots_for
from memoryhub.curation.standards.reach import Gets, State
from memoryhub.curation.standards.writing import Edited
from memoryhub.markdown.blocks import blocks_in
from memoryhub.runtimes.adapter import Reader, ReaderId
from memoryhub.runtimes.prompt import Fate, Role
from memoryhub.runtimes.survey import Document, Survey

_PROBE = Wording("probe", ("A line that stands for any standard.",))
_NEEDY = (State.MISSING, State.CUT)
_WOULD_PUSH = "It would push other text past the cut."


class Placement(NamedTuple):
    changes: tuple[Change, ...]  # A block reaches its new place before it leaves its old one.
    after: Survey
    gets: list[Gets]  # Afterwards. Empty for a withdrawal.
    pushed: list[Loss]
    dropped: list[str]  # As in `Edited`.
    stuck: list[str]  # Why a block that should go cannot.
    bystanders: list[str]  # The names of the readers that get it without being chosen.

    @property
    def unserved(self) -> list[Gets]:
        return [each for each in self.gets if each.state is not State.LOADED]


def place(ground: Ground, wording: Wording, *, may_push: bool = False) -> Placement:
    """Every edit is tried on a draft. Unless `may_push`, none takes a line out of any prompt."""
    placer = _Placer(ground, wording, may_push)
    placer.update()
    placer.add()
    placer.prune()
    return placer.result()


def withdraw(ground: Ground, wording: Wording) -> Placement:
    placer = _Placer(ground, wording, may_push=True)
    own = (each for each in reach.holders(ground.survey, wording) if not each.is_borrowed)
    refusals = [(document, refusal(ground.survey, document)) for document in own]
    placer.accept({each.path: writing.removed(each.text, wording) for each, why in refusals if not why})
    return placer.result()._replace(gets=[], bystanders=[], stuck=[why for _, why in refusals if why])


def why_unreachable(ground: Ground, readers: list[Reader]) -> dict[ReaderId, str]:
    """For those that no standard could get to. One that loads an editable file needs no draft."""
    survey = ground.survey
    editable = (document for document in survey.texts if not refusal(survey, document))
    easy = {
        reader.id
        for document in editable
        if not ((store := survey.workspace.store_at(document.path)) and store.is_common)
        for reader, candidate in document.loads
        if candidate.fate is Fate.LOADED and len(reader.prompts) == 1
    }
    if not (hard := [reader for reader in readers if reader.id not in easy]):
        return {}
    placer = _Placer(ground, _PROBE, may_push=True)
    served = frozenset().union(*(option.serves for option in placer.options(hard)))
    return {reader.id: placer.why_not(reader) for reader in hard if reader.id not in served}


class _Placer:
    def __init__(self, ground: Ground, wording: Wording, may_push: bool) -> None:
        self._ground, self._wording, self._may_push = ground, wording, may_push
        self._now = ground.survey
        self._obstacles: dict[ReaderId, str] = {}  # What spoiled the best file for each.
        self._too_full: set[ReaderId] = set()
        self._edits: dict[str, Edited] = {}

    def update(self) -> None:
        """Bring the blocks that are there to the latest version."""
        for document in reach.holders(self._now, self._wording):
            if refusal(self._now, document):
                continue
            edited = writing.updated(document.text, self._wording)
            if self._is_only_for_others(document):
                self.accept({document.path: writing.removed(document.text, self._wording)})
            elif edited.text != document.text:
                after = self._with({document.path: edited})
                if self._may_push or not self._losses({document.path: edited}, after):
                    self.accept({document.path: edited}, after)
                else:
                    self._too_full |= {reader.id for reader, _ in document.loads}

    def add(self) -> None:
        for _ in self._ground.readers:  # Each round serves one more at least.
            needy = [each.reader for each in self._gets(self._now) if each.state in _NEEDY]
            if not (needy and (chosen := cheapest(list(self.options(needy))))):
                return
            together = {option.path: option.edited for option in chosen}
            after = self._with(together)
            served = {each.reader.id for each in self._gets(after) if each.times}
            is_sound = all(option.serves <= served for option in chosen) and not (
                harm.hidden_by(self._now, after)
                or len(self._losses(together, after)) > sum(each.pushes for each in chosen)
            )
            if is_sound:
                self.accept(together, after)
            else:  # Two new files get in each other's way, so the rest is chosen anew.
                self.accept({chosen[0].path: chosen[0].edited})

    def prune(self) -> None:
        """Take out each block whose readers all get it from a file that is no more private."""
        documents = reach.holders(self._now, self._wording)
        if len(documents) < 2:
            return
        ignored = self._ground.ignored([document.path for document in documents])
        ranks = {document.path: rank_of(self._now, document.path, ignored) for document in documents}
        held = [list(reach.held_for(reader, documents, self._wording)) for reader in self._now.readers]
        gone: dict[str, Edited] = {}
        for document in sorted(documents, key=lambda each: ranks[each.path], reverse=True):
            users = [own for own in held if any(each.document is document for each in own)]
            is_spare = bool(users) and all(
                any(
                    each.document is not document
                    and each.document.path not in gone
                    and not each.is_cut
                    and writing.says(each.block, self._wording.text)
                    and ranks[each.document.path].is_private <= ranks[document.path].is_private
                    for each in own
                )
                for own in users
            )
            if is_spare and not refusal(self._now, document):
                gone[document.path] = writing.removed(document.text, self._wording)
        if gone:
            after = self._with(gone)
            if self._loading(after) >= self._loading(self._now):
                self.accept(gone, after)

    def options(self, needy: list[Reader]) -> Iterator[Option]:
        wanted, easy = frozenset(reader.id for reader in needy), frozenset[ReaderId]()
        for spot in spots_for(self._now, needy, self._ground.ignored):
            # Each of a hundred apps looks for a file of its own, and a draft of each would read them all.
            if spot.rank.is_new and spot.lookers <= easy and all(each.manifest_path for each in spot.lookers):
                continue
            for option in self._options_at(spot, wanted):
                yield option
                if option.is_clean and option.serves == wanted:
                    return  # No later file can do better.
                easy |= option.serves if option.is_clean else frozenset()

    def _options_at(self, spot: Spot, wanted: frozenset[ReaderId]) -> Iterator[Option]:
        """The block at the file's end, and if that leaves someone out, at its top."""
        now, wording, document = self._now, self._wording, self._now.document_at(spot.path)
        if document and (reason := refusal(now, document)):
            if document.loads:
                self._note(spot, reason)
            return
        rest = writing.removed(document.text, wording) if document else Edited(None)
        at_end = writing.at_the_end(rest.text, wording)
        texts = [at_end] if writing.has_plain_end(rest.text or "") else []
        texts += [writing.at_the_top(rest.text, wording)] if rest.text else []
        before = {each.reader.id: each.times for each in reach.gets(now, now.readers, wording)}
        for text in texts:
            edited = Edited(text, rest.dropped)
            after = self._with({spot.path: edited})
            times = {each.reader.id: each.times for each in reach.gets(after, after.readers, wording)}
            gaining = {reader for reader, count in before.items() if times.get(reader, 0) > count}
            if not (written := after.document_at(spot.path)) or not (written.loads or written.cuts):
                return
            # The closing marker must load too, or the audit would report the cut.
            gaining -= {reader.id for reader, cut in written.cuts if text is at_end and not cut.resumes}
            if reason := refusal(after, written):
                return self._note(spot, reason)
            if hidden := harm.hidden_by(now, after):
                return self._note(spot, f"Writing {now.workspace.short(spot.path)} would hide {hidden}.")
            pushes = len(self._losses({spot.path: edited}, after))
            if pushes and not self._may_push:
                self._too_full |= gaining & wanted
            elif serves := wanted & gaining:
                others = [reader for reader in now.readers if reader.id in gaining - wanted]
                repeats = sum(map(self._ground.is_chosen, others))
                doubled = sum(times[reader] > 1 for reader in serves)
                yield Option(
                    spot.path, edited, spot.rank, serves, repeats + doubled, len(others) - repeats, pushes
                )
            if all(reader.id in gaining for reader, _ in (*written.loads, *written.cuts)):
                return

    def accept(self, edits: Mapping[str, Edited], after: Survey | None = None) -> None:
        self._now = after or self._with(edits)
        for path, edited in edits.items():
            earlier = self._edits[path].dropped if path in self._edits else ()
            self._edits[path] = edited._replace(dropped=(*earlier, *edited.dropped))

    def result(self) -> Placement:
        start, now, wording = self._ground.survey, self._now, self._wording
        changes = [Change(path, _data_at(start, path), data) for path, data in self._drafts({}).items()]
        changes = [change for change in changes if change.before != change.after]
        changes.sort(key=lambda change: not blocks_in((change.after or b"").decode()))
        everyone = reach.gets(now, now.readers, wording)
        trials = Trial({}, start), Trial(self._drafts({}), now)
        chosen = [each for each in everyone if self._ground.is_chosen(each.reader)]
        return Placement(
            tuple(changes),
            now,
            gets=list(map(self._explained, chosen)),
            pushed=harm.losses(self._ground, *trials, wording) if changes else [],
            dropped=[line for edited in self._edits.values() for line in edited.dropped],
            stuck=[],
            bystanders=[
                each.reader.name
                for each in everyone
                if each.times and not self._ground.is_chosen(each.reader)
            ],
        )

    def why_not(self, reader: Reader) -> str:
        if reason := self._obstacles.get(reader.id):
            return reason
        places = [each for each in reader.candidates if each.role in (Role.MEMORY, Role.CONTEXT)]
        if not places:
            return "Its memory is off." if reader.manifest_path else "It loads no file of this project."
        name = self._now.workspace.short
        unread = next((each for each in places if each.fate is Fate.UNKNOWN), places[0])
        return f"It would load no file that MemoryHub can write: {name(unread.path)} {unread.reason}."

    def _explained(self, gets: Gets) -> Gets:
        if gets.state in (State.LOADED, State.UNREACHABLE):
            return gets
        if gets.reader.id in self._too_full:
            return gets._replace(detail=_WOULD_PUSH)
        if gets.path and (document := self._now.document_at(gets.path)):
            return gets._replace(detail=f"{gets.detail} {refusal(self._now, document)}".strip())
        return gets._replace(state=State.UNREACHABLE, detail=self.why_not(gets.reader))

    def _is_only_for_others(self, document: Document) -> bool:
        """As after the standard's agents were narrowed. A file that nobody loads here may load elsewhere."""
        readers = [reader for reader, _ in document.loads]
        return bool(readers) and not any(map(self._ground.is_chosen, readers))

    def _losses(self, more: Mapping[str, Edited], after: Survey) -> list[Loss]:
        before = Trial(self._drafts({}), self._now)
        return harm.losses(self._ground, before, Trial(self._drafts(more), after), self._wording)

    def _note(self, spot: Spot, reason: str) -> None:
        for reader in spot.lookers:
            self._obstacles.setdefault(reader, reason)

    def _gets(self, survey: Survey) -> list[Gets]:
        return reach.gets(survey, list(filter(self._ground.is_chosen, survey.readers)), self._wording)

    def _loading(self, survey: Survey) -> set[ReaderId]:
        return {each.reader.id for each in self._gets(survey) if each.state is State.LOADED}

    def _drafts(self, more: Mapping[str, Edited]) -> dict[str, bytes | None]:
        edits = {**self._edits, **more}
        return {path: None if text is None else text.encode() for path, (text, _) in edits.items()}

    def _with(self, more: Mapping[str, Edited]) -> Survey:
        return self._ground.with_drafts(self._drafts(more))


def _data_at(survey: Survey, path: str) -> bytes | None:
    document = survey.document_at(path)
    return document.file.data if document and document.file else None
