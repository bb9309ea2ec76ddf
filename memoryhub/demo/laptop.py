"""A developer's machine, with its own clone of one repository and its own memory of it."""

from memoryhub.demo import healthy
from memoryhub.demo.project import Project, index

NAME = "demo-laptop"
FOLDER = "laptop"
_CLONED = "mobile-app"

PROJECT = Project(
    _CLONED,
    "The shop's app for phones.",
    2.5,
    files=next(project.files for project in healthy.PROJECTS if project.name == _CLONED),
    store={
        "MEMORY.md": index(
            [
                "The simulator needs `pod install` after every change of branch.",
                "Push notifications reach only a real phone, never the simulator.",
                "Screenshots for the stores are made by `fastlane snapshot`, in both themes.",
                "See [signing.md](signing.md) before you renew a certificate.",  # It has no such topic.
                # The hub's own user has learned these too.
                "Sign-in tokens belong in the keychain or keystore, not in AsyncStorage.",
                "Run `bundle exec pod install` in `ios/` after changing a native dependency.",
                "Ask for the notification permission after the first order, never at launch.",
                "Always run `yarn verify` and try every screen on both platforms.",
            ]
        )
    },
    recaps=["Fixed the basket badge, which kept its count after signing out."],
)
PENDING_ENTRY = "- Release builds are signed in CI, never on a laptop.\n"
