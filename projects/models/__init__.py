from projects.models.cleanup import Chore
from projects.models.curation import AwaitedEdit, Starter, Step, StepChange
from projects.models.exclusions import ExcludedFile, ExcludedPaths
from projects.models.findings import Episode, Finding, RulePolicy, Waiver
from projects.models.history import Blob, MemoryFile, Revision
from projects.models.hub import Folder, ScanStatus, SetupLink
from projects.models.inbox import InboxItem
from projects.models.keys import KeyFingerprint
from projects.models.machines import Machine, Mirror, PendingEdit
from projects.models.people import Activity, ApiToken, Grant, Invitation
from projects.models.projects import App, AppSummary, Checkout, Project, Role, Watch
from projects.models.remotes import Forge, Proposal, Remote
from projects.models.repeats import SavedDraft, SentForm
from projects.models.retention import UnusedBlob
from projects.models.reviews import Review, ReviewFile, ReviewNote, ReviewPolicy
from projects.models.search import SearchText
from projects.models.secrets import KnownSecret
from projects.models.standards import Coverage, HeldBlock, Rollout, RolloutItem, Standard, StandardVersion
from projects.models.triage import Triage, TriagePart
from projects.models.webhooks import Delivery, Webhook

__all__ = [
    "Activity",
    "ApiToken",
    "App",
    "AppSummary",
    "AwaitedEdit",
    "Blob",
    "Checkout",
    "Chore",
    "Coverage",
    "Delivery",
    "Episode",
    "ExcludedFile",
    "ExcludedPaths",
    "Finding",
    "Folder",
    "Forge",
    "Grant",
    "HeldBlock",
    "InboxItem",
    "Invitation",
    "KeyFingerprint",
    "KnownSecret",
    "Machine",
    "MemoryFile",
    "Mirror",
    "PendingEdit",
    "Project",
    "Proposal",
    "Remote",
    "Review",
    "ReviewFile",
    "ReviewNote",
    "ReviewPolicy",
    "Revision",
    "Role",
    "Rollout",
    "RolloutItem",
    "RulePolicy",
    "SavedDraft",
    "ScanStatus",
    "SearchText",
    "SentForm",
    "SetupLink",
    "Standard",
    "StandardVersion",
    "Starter",
    "Step",
    "StepChange",
    "Triage",
    "TriagePart",
    "UnusedBlob",
    "Waiver",
    "Watch",
    "Webhook",
]
