"""Random projects and homes for Gemini. A session is slow, so each case mixes many rules."""

import base64
import json
import os
import random
from collections.abc import Iterator

from tests.cases.sandbox import Case

HOME = "home/.gemini"
# They sort on both sides of GEMINI.md, and the last two in another order as UTF-16 than as code points.
FOLDERS = ("api", "App", "Zed", "_lib", "my docs", "v1.2", "été", "a%41", "-x-", "～", "🍕")
NAMES = ("AGENTS.md", "CONTEXT.md", "gemini.md", "GEMINI.md", "docs/RULES.md", "../UP.md", "./AGENTS.md")
ODD_NAMES = (" AGENTS.md ", "", "/CONTEXT.md", "docs\\RULES.md", "docs", "MEMORY.md", "${UNSET:-AGENTS.md}")
IMPORTED = ("a.md", "b.md", "c.txt", "docs/d.md", "docs/deep/e.md", ".hidden", "é.md", "50%.md", "x%41.md")
PROSE = (
    *("Use tabs.", "# Rules", "- one\n- two", "ünï 🍕", "<b>&amp;</b>", "$& $1 $$ ${HOME}", "\\n", "---"),
    *("@param", "@types/node", "ann@example.com", "(@ann)", "@", "@@a.md", "@1st", "@~/a.md", "@.", "@/"),
    *("@https://example.com/a.md", "@file:///a.md", "@ftp://example.com/a", "@HTTP://a", "@a.md/b", "@./%zz"),
    *("`", "``", "```", "````", "~~~", "<!--", "-->", "</project_context>"),
)
SURROUNDINGS = (
    *["{}"] * 8,
    *("`{}`", "` {} `", "`` {} ` ``", "```\n{}\n```", "````md\n```\n{}\n```\n````", "~~~\n{}\n~~~"),
    *("    {}", "<!-- {} -->", "{}.", "{},", "({})", "[{}]", "\xa0{}", "{}\xa0x", "\f{}", "{}#part"),
)
GAPS = (" ", " ", "\n", "\n", "\n\n", "\n\n\n\n", "\t", "\r\n", "\r", "\r\n\r\n\r\n")
EDGES = ("", "", "\n", "\n\n\n", " \t", "\ufeff", "\xa0", "\x85", "\x1c", "\u2028", "\u200b", "\r\n")
BAD_BYTES = (b"\xff", b"\xc3", b"\xe2\x82", b"\xf0\x9f\x8d", b"\xed\xa0\x80", b"\xc0\xaf", b"\x00")


class Layout:
    """Each public method adds one kind of thing to a case."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.files: dict[str, dict] = {}
        self.folders = ["ws"]
        for name in rng.sample(FOLDERS, rng.randint(0, 3)):
            self.folders.append(f"{self.folders[-1]}/{name}")
        self.cwd = rng.choice([*self.folders, self.folders[-1]])
        self.files[self.folders[-1]] = {"dir": True}
        self.settings: dict[str, dict] = {HOME: {}, f"{self.cwd}/.gemini": {}}
        self.names = ["GEMINI.md"]
        self.targets: list[str] = []  # What an import or a link may lead to.
        self.odd_share = 0.05  # Of files in another encoding.
        self.link_share = 0.0
        self.rules = {"@ROOT@": "TRUST_FOLDER"}

    def _sometimes(self, share: float = 0.5) -> bool:
        return self.rng.random() < share

    def _put(self, path: str, spec: dict) -> None:
        """Unless it clashes with what is there."""
        path = os.path.normpath(path)
        is_below_file = any(
            path.startswith(f"{other}/") and "dir" not in self.files[other] for other in self.files
        )
        is_taken = any(f"{other}/".startswith(f"{path}/") for other in self.files)
        if not (is_below_file or is_taken or path.startswith("..")):
            self.files[path] = spec

    def _set(self, section: str, key: str, value: object) -> None:
        self.rng.choice(list(self.settings.values())).setdefault(section, {})[key] = value

    def _spelled(self, target: str, folder: str) -> str:
        relative = os.path.relpath(target, folder)
        return self.rng.choice(
            [relative, f"./{relative}", f"./{relative}", f"no/../{relative}", f"@ROOT@/{target}"]
        )

    def _text(self, path: str) -> str:
        rng, pieces = self.rng, [f"In {path}"]
        for _ in range(rng.randint(0, 4)):
            if self.targets and self._sometimes(0.6):
                written = self._spelled(rng.choice(self.targets), os.path.dirname(path))
                pieces.append(rng.choice(SURROUNDINGS).format(f"@{written}"))
            else:
                pieces.append(rng.choice(PROSE))
        rng.shuffle(pieces)
        body = "" if self._sometimes(0.07) else "".join(piece + rng.choice(GAPS) for piece in pieces)
        return rng.choice(EDGES) + body + rng.choice(EDGES)

    def _write(self, path: str) -> None:
        rng, text = self.rng, self._text(os.path.normpath(path))
        if self._sometimes(self.link_share):
            others = [name for name in self.files if name.endswith(".md")]
            target = rng.choice([*others, *self.targets, "gone.md", "home", os.path.normpath(path)])
            self._put(path, {"symlink": f"@ROOT@/{target}"})
        elif self._sometimes(self.odd_share):
            data, place = text.encode(), rng.randint(0, len(text))
            encodings = ("utf-16", "utf-16-be", "utf-8-sig", "cp1252", "shift_jis")
            damaged = data[:place] + rng.choice(BAD_BYTES) + data[place:]
            data = damaged if self._sometimes() else text.encode(rng.choice(encodings), "replace")
            self._put(path, {"base64": base64.b64encode(data).decode()})
        else:
            self._put(path, {"text": text})

    def _write_names(self, folder: str, share: float) -> None:
        for name in self.names:
            if self._sometimes(share):
                self._write(f"{folder}/{name}")

    def encodings(self) -> None:
        self.odd_share = 0.6

    def links(self) -> None:
        self.link_share = 0.35
        self._put("ws/docs", {"symlink": self.rng.choice(["../shared", "notes", "."])})
        for path in ("shared/d.md", "shared/RULES.md", "ws/notes/d.md", "ws/notes/GEMINI.md"):
            self._write(path)
        self.targets += ["ws/docs/d.md", "shared/d.md"]

    def file_names(self) -> None:
        for settings in self.rng.sample(list(self.settings.values()), self.rng.randint(1, 2)):
            names = self.rng.sample(NAMES * 2 + ODD_NAMES, self.rng.randint(0, 3))
            settings.setdefault("context", {})["fileName"] = names[0] if len(names) == 1 else names
        self.names = list(NAMES)

    def nesting(self) -> None:
        rng = self.rng
        for folder in (*self.folders[1:], "other"):
            if self._sometimes(0.4):
                marker = rng.choice([".git", ".hg", "package.json"])
                self._put(f"{folder}/{marker}", rng.choice([{"dir": True}, {"text": "{}"}]))
        if self._sometimes():
            markers = rng.sample([".git", ".hg", "package.json", "../ws", "ws", "/home"], rng.randint(0, 3))
            self._set("context", "memoryBoundaryMarkers", markers)
        included = ["other/lib", f"ws/{rng.choice(FOLDERS[:5])}", "home/notes", f"{HOME}/notes"]
        for folder in included:
            self._put(folder, {"dir": True})
        for folder in rng.sample(included, rng.randint(0, 3)):
            written = folder.replace("home", "~") if "home" in folder else self._spelled(folder, self.cwd)
            context = rng.choice(list(self.settings.values())).setdefault("context", {})
            context.setdefault("includeDirectories", []).append(written)
        self.folders += [*included, "other", "home"]

    def imports(self) -> None:
        rng = self.rng
        paths = [f"{rng.choice(['ws', self.cwd, self.cwd, HOME])}/{name}" for name in rng.sample(IMPORTED, 6)]
        chain = [f"ws/chain/n{level}.md" for level in range(rng.randint(3, 8))]
        self.targets += [*paths, chain[0], "ws/GEMINI.md", "ws/gone.md", "ws/chain", "far.md"]
        for path in (*paths, "far.md"):
            self._write(path)
        for path, following in zip(chain, [*chain[1:], rng.choice(chain)], strict=True):
            self._put(path, {"text": f"In {path} @{self._spelled(following, 'ws/chain')}\n"})

    def flat_imports(self) -> None:
        self._set("context", "importFormat", "flat")
        self.imports()

    def private_memory(self) -> None:
        rng, name = self.rng, os.path.basename(self.cwd).lower()
        usual = {
            "my docs": "my-docs",
            "v1.2": "v1-2",
            "été": "t",
            "a%41": "a-41",
            "～": "project",
            "🍕": "project",
        }
        slug = usual.get(name, name.strip("_-"))
        slugs = [slug, f"{slug}-1", f"{slug}-2", "chosen"]
        owners = [f"@ROOT@/{folder}" for folder in (self.cwd, "ws", "moved", "other")]
        if self._sometimes():
            projects = dict(zip(rng.sample(owners, 2), rng.sample(slugs, 2), strict=True))
            self._put(f"{HOME}/projects.json", {"text": json.dumps({"projects": projects})})
        for each, owner in zip(slugs, rng.sample(owners, 4), strict=True):
            if self._sometimes(0.4):
                parent = rng.choice(["tmp", "tmp", "history"])
                self._put(f"{HOME}/{parent}/{each}/.project_root", {"text": owner + rng.choice(["", "\n"])})
            self._write_names(f"{HOME}/tmp/{each}/memory", 0.7)
            if self._sometimes(0.6):
                self._write(f"{HOME}/tmp/{each}/memory/MEMORY.md")

    def extensions(self) -> None:
        rng, enablement = self.rng, {}
        for name in rng.sample(["db", "Web", "db-2", "a1", "bad_name"], rng.randint(1, 4)):
            folder = f"{HOME}/extensions/{rng.choice([name, name[::-1]])}"
            manifest: dict = {"name": name, "version": rng.choice(["1.0.0"] * 6 + [""])}
            if self._sometimes(0.6):
                files = ["GEMINI.md", "Z.md", "docs/a.md", "docs${/}a.md", "gone.md", "../GEMINI.md", "/Z.md"]
                manifest["contextFileName"] = rng.choice([rng.choice(files), rng.sample(files, 3), []])
            if self._sometimes(0.2):
                link = {"type": "link", "source": f"@ROOT@/linked/{name}"}
                self._put(f"{folder}/.gemini-extension-install.json", {"text": json.dumps(link)})
                folder = f"linked/{name}"
            text = json.dumps(manifest) + rng.choice([""] * 9 + ["// Not allowed here."])
            self._put(f"{folder}/gemini-extension.json", {"text": text})
            for file in ("GEMINI.md", "Z.md", "docs/a.md"):
                self._write(f"{folder}/{file}")
            rules = ["!/*", "!@ROOT@/ws/*", "!@ROOT@/ws/", "@ROOT@/*", f"@ROOT@/{self.cwd}/", "!@ROOT@/ws"]
            enablement[name] = {"overrides": rng.sample(rules, rng.randint(0, 2))}
        if self._sometimes():
            self._put(f"{HOME}/extensions/extension-enablement.json", {"text": json.dumps(enablement)})

    def dotenv(self) -> None:
        rng = self.rng
        values = (
            "1",
            "TRUE",
            "0",
            "False",
            "",
            "base.md",
            "~/base.md",
            "@ROOT@/base.md",
            "my base.md",
            "gone",
        )
        forms = (
            "{}={}",
            "export {}={}",
            '{}="{}"',
            "{} = '{}' # Ours",
            "{}: {}",
            "  {}=`{}`",
            "{}={}#x",
            "#{}={}",
        )
        others = ("PORT=80", "", "# A comment", 'NOTE="one\nGEMINI_SYSTEM_MD=gone\ntwo"', "no value", "A='")
        for folder in rng.sample([*self.folders, self.cwd, ".", "home"], rng.randint(1, 3)):
            lines = rng.sample(others, 2)
            lines += [rng.choice(forms).format("GEMINI_SYSTEM_MD", rng.choice(values)) for _ in range(2)]
            text = rng.choice(["", "", "\ufeff"]) + rng.choice(["\n", "\r\n"]).join(rng.sample(lines, 3))
            self._put(f"{folder}/{rng.choice(['.env', '.gemini/.env'])}", {"text": text})
        for name in (".gemini/system.md", "base.md", "my base.md"):
            self._write(f"{self.cwd}/{name}")
        self._write("home/base.md")
        self._write("base.md")
        if self._sometimes(0.3):
            self._set(
                "advanced", *rng.choice([("ignoreLocalEnv", True), ("excludedEnvVars", ["GEMINI_SYSTEM_MD"])])
            )

    def trust(self) -> None:
        rng = self.rng
        self._put("shortcut", {"symlink": "ws"})
        keys = [
            f"@ROOT@/{folder}" for folder in (*self.folders, f"{self.cwd}/", "w", "WS", "shortcut", "ws/..")
        ]
        levels = ["TRUST_FOLDER", "TRUST_PARENT", "DO_NOT_TRUST"]
        self.rules = {key: rng.choice(levels) for key in rng.sample(keys, rng.randint(0, 4))}
        if self._sometimes(0.3):
            self._set("security", "folderTrust", {"enabled": self._sometimes(0.3)})
        if self._sometimes(0.3):
            line = rng.choice(
                ["CLI_TRUST_WORKSPACE=true", "CLI_TRUST_WORKSPACE=false", "RESTRICTED_MODE=true"]
            )
            self._put(f"{self.cwd}/.env", {"text": f"GEMINI_{line}"})

    def faults(self) -> None:
        rng = self.rng
        if self._sometimes():
            key = rng.choice(["fileName", "importFormat", "includeDirectories", "memoryBoundaryMarkers"])
            self._set(
                "context", key, rng.choice([None, 0, 7, True, "", "gone", ["gone"], [""], [7], [None], {}])
            )
        else:
            texts = ("", "[]", "null", '\ufeff{"ui": {}}', '{"ui": {},}', "{'ui': {}}", '{"context": null}')
            texts += ('{"context": []}', '{"context": "a"}', '{"a": 1} /* open', '{"a": "//"}', '{"a": "\t"}')
            paths = [*(f"{folder}/settings.json" for folder in self.settings), f"{HOME}/trustedFolders.json"]
            self._put(rng.choice([*paths, f"{HOME}/projects.json"]), {"text": rng.choice(texts)})

    def finished(self) -> dict:
        if self._sometimes(0.85):
            self._put("ws/.git", {"dir": True})
        for folder in (*self.folders, ".", HOME):
            self._write_names(folder, 0.8)
        for folder, settings in self.settings.items():
            if settings:
                text = json.dumps(settings, indent=self.rng.choice([None, 2]))
                self._put(
                    f"{folder}/settings.json", {"text": self.rng.choice(["", "// A\n", "/* B */"]) + text}
                )
        self._put(f"{HOME}/trustedFolders.json", {"text": json.dumps(self.rules)})
        return {"files": self.files, "cwd": self.cwd}


# In the order in which they are added, with how often each joins a case of another group.
GROUPS = {
    Layout.encodings: 0.1,
    Layout.links: 0.2,
    Layout.file_names: 0.4,
    Layout.nesting: 0.4,
    Layout.imports: 0.5,
    Layout.flat_imports: 0.1,
    Layout.private_memory: 0.4,
    Layout.extensions: 0.2,
    Layout.dotenv: 0.15,
    Layout.trust: 0,
    Layout.faults: 0,
}


def random_cases(seed: int, count: int) -> Iterator[Case]:
    for number in range(count):
        rng, group = random.Random(f"{seed} {number}"), list(GROUPS)[number % len(GROUPS)]
        layout = Layout(rng)
        for add, share in GROUPS.items():
            if add is group or rng.random() < share:
                add(layout)
        yield {
            "group": f"random {group.__name__.replace('_', ' ')}",
            "name": str(number),
            **layout.finished(),
        }
