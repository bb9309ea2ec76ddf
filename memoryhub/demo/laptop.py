"""A developer's machine, with its own clone of one repository and its own memory of it."""

from memoryhub.demo.project import Project, index

NAME = "demo-laptop"
FOLDER = "laptop"

PROJECT = Project(
    "mobile-app",
    "The shop's app for phones.",
    2.5,
    store={
        "MEMORY.md": index(
            [
                "The simulator needs `pod install` after every change of branch.",
                "Push notifications reach only a real phone, never the simulator.",
                "Screenshots for the stores are made by `fastlane snapshot`, in both themes.",
            ]
        )
    },
    recaps=["Fixed the basket badge, which kept its count after signing out."],
)
PENDING_ENTRY = "- Release builds are signed in CI, never on a laptop.\n"
