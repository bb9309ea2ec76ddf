from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import DatabaseError, migrations, models

# The trigram index of SearchText.folded. On SQLite, a migration that remakes that table must add the triggers again.
_SQLITE = (
    "CREATE VIRTUAL TABLE projects_searchindex USING fts5("
    "folded, content='projects_searchtext', content_rowid='id', tokenize='trigram case_sensitive 1')",
    "CREATE TRIGGER projects_searchindex_add AFTER INSERT ON projects_searchtext BEGIN "
    "INSERT INTO projects_searchindex(rowid, folded) VALUES (new.id, new.folded); END",
    "CREATE TRIGGER projects_searchindex_remove AFTER DELETE ON projects_searchtext BEGIN "
    "INSERT INTO projects_searchindex(projects_searchindex, rowid, folded) VALUES ('delete', old.id, old.folded); END",
)
# Every search reads the whole list of pending entries, so it is kept short.
_POSTGRESQL = (
    "CREATE INDEX projects_searchindex ON projects_searchtext USING gin (folded gin_trgm_ops) "
    "WITH (gin_pending_list_limit = 512)",
)
_CREATE = {"sqlite": _SQLITE, "postgresql": _POSTGRESQL}
_DROP = {
    "sqlite": (
        "DROP TRIGGER projects_searchindex_add",
        "DROP TRIGGER projects_searchindex_remove",
        "DROP TABLE projects_searchindex",
    ),
    "postgresql": ("DROP INDEX projects_searchindex",),
}


def _add_search_index(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "postgresql":
        try:
            editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
        except DatabaseError as error:
            raise DatabaseError(
                f"search needs the extension pg_trgm ({str(error).splitlines()[0]}). Install PostgreSQL's contrib "
                "modules, and have a superuser run this in the database: CREATE EXTENSION pg_trgm"
            ) from None
    for statement in _CREATE[editor.connection.vendor]:
        editor.execute(statement)


def _drop_search_index(apps: Any, editor: Any) -> None:
    for statement in _DROP[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Blob",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("data", models.BinaryField()),
                ("size", models.IntegerField()),
                ("secret_spans", models.JSONField(default=list)),
                ("scanned_by", models.CharField(blank=True, max_length=32)),
            ],
        ),
        migrations.CreateModel(
            name="Checkout",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("budget_used", models.IntegerField(default=0)),
                ("budget_limit", models.IntegerField(default=0)),
                ("budget_unit", models.CharField(blank=True, max_length=16)),
                ("budget_share", models.FloatField(db_index=True, default=0)),
                ("machine", models.CharField(blank=True, max_length=100)),
                ("home", models.CharField(max_length=4096)),
                ("key", models.CharField(db_index=True, max_length=600)),
                ("shares_key", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("store-only", "Store only"),
                            ("orphaned", "Orphaned"),
                            ("unreachable", "Unreachable"),
                            ("unregistered", "Unregistered"),
                        ],
                        default="active",
                        max_length=16,
                    ),
                ),
                ("path", models.CharField(blank=True, max_length=4096)),
                ("has_store", models.BooleanField(default=False)),
                ("is_git", models.BooleanField(default=False)),
                ("repository", models.CharField(blank=True, db_index=True, max_length=4096)),
                ("remote", models.CharField(blank=True, db_index=True, max_length=1000)),
                ("found_files", models.JSONField(default=list)),
                ("stamps", models.JSONField(default=dict)),
                ("indexed_by", models.CharField(blank=True, max_length=32)),
                ("has_workspace_baseline", models.BooleanField(default=False)),
                ("problem", models.TextField(blank=True)),
                ("runtimes", models.CharField(blank=True, max_length=200)),
                ("errors", models.IntegerField(default=0)),
                ("warnings", models.IntegerField(default=0)),
                ("notes", models.IntegerField(default=0)),
                ("recap", models.TextField(blank=True)),
                ("recap_at", models.DateTimeField(null=True)),
                ("changed_at", models.DateTimeField(db_index=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="KeyFingerprint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=300)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("archived_at", models.DateTimeField(blank=True, db_index=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="ReviewPolicy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("self_approval", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="ScanStatus",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("requested", models.BooleanField(default=False)),
                ("step", models.CharField(blank=True, max_length=100)),
                ("done", models.IntegerField(default=0)),
                ("total", models.IntegerField(null=True)),
                ("checked_at", models.DateTimeField(null=True)),
                ("problems", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="SetupLink",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="Starter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("text", models.TextField()),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="UnusedBlob",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("since", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("url", models.CharField(max_length=2000)),
                ("hub_url", models.CharField(max_length=2000)),
                ("secret", models.CharField(max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="Watch",
            fields=[
                (
                    "checkout",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="projects.checkout",
                    ),
                ),
                ("stamps", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("event", models.CharField(max_length=32)),
                ("text", models.TextField()),
                ("project_key", models.CharField(blank=True, max_length=600)),
                ("path", models.TextField(blank=True)),
                ("details", models.JSONField(default=dict)),
                ("once", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("delivered", "Delivered"), ("failed", "Failed")],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("attempts", models.IntegerField(default=0)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("result", models.TextField(blank=True)),
            ],
            options={
                "verbose_name_plural": "deliveries",
                "ordering": ["-id"],
                "indexes": [models.Index(fields=["state", "due_at"], name="due_first")],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("once", ""), _negated=True),
                        fields=("once",),
                        name="announced_once",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fingerprint", models.CharField(max_length=128)),
                ("rule", models.CharField(max_length=64)),
                ("rule_severity", models.CharField(max_length=8)),
                ("severity", models.CharField(max_length=8)),
                ("rank", models.IntegerField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("waived", "Waived"),
                            ("off", "Off by policy"),
                            ("closed", "Closed"),
                        ],
                        default="open",
                        max_length=8,
                    ),
                ),
                ("path", models.TextField()),
                ("name", models.TextField()),
                ("in_document", models.BooleanField(default=False)),
                ("line", models.IntegerField(null=True)),
                ("reach", models.CharField(blank=True, max_length=16)),
                ("message", models.TextField()),
                ("fix", models.TextField()),
                ("context", models.JSONField(default=list)),
                ("decoded", models.TextField(blank=True)),
                ("repair", models.CharField(blank=True, max_length=32)),
                ("manifests", models.JSONField(default=list)),
                ("secret_hash", models.CharField(blank=True, db_index=True, max_length=64)),
                ("first_seen", models.DateTimeField(default=django.utils.timezone.now)),
                ("closed_at", models.DateTimeField(null=True)),
                ("reopened_at", models.DateTimeField(null=True)),
                (
                    "checkout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="projects.checkout",
                    ),
                ),
            ],
            options={
                "ordering": ["-rank", "rule", "id"],
            },
        ),
        migrations.CreateModel(
            name="Episode",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("severity", models.CharField(max_length=8)),
                ("began", models.DateField(default=django.utils.timezone.localdate)),
                ("ended", models.DateField(null=True)),
                ("announced", models.BooleanField(db_index=True, default=False)),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="episodes",
                        to="projects.finding",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AppSummary",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("budget_used", models.IntegerField(default=0)),
                ("budget_limit", models.IntegerField(default=0)),
                ("budget_unit", models.CharField(blank=True, max_length=16)),
                ("budget_share", models.FloatField(db_index=True, default=0)),
                ("manifest", models.CharField(max_length=4096)),
                ("name", models.TextField()),
                ("runtime", models.CharField(max_length=32)),
                ("setting", models.TextField(blank=True)),
                ("loads", models.JSONField(default=list)),
                ("unknown", models.TextField(blank=True)),
                ("rejected", models.BooleanField(default=False)),
                ("outside_inputs", models.JSONField(default=list)),
                ("writers", models.JSONField(default=list)),
                ("worst_rank", models.IntegerField(default=0)),
                ("digest", models.CharField(blank=True, max_length=64)),
                (
                    "review_status",
                    models.CharField(
                        choices=[
                            ("never-reviewed", "Never reviewed"),
                            ("waiting", "Waiting"),
                            ("approved", "Approved"),
                            ("drifted", "Drifted"),
                            ("unknown", "Not comparable"),
                        ],
                        default="never-reviewed",
                        max_length=16,
                    ),
                ),
                (
                    "checkout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="app_summaries",
                        to="projects.checkout",
                    ),
                ),
                (
                    "worst",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="projects.finding",
                    ),
                ),
            ],
            options={
                "ordering": ["manifest"],
            },
        ),
        migrations.CreateModel(
            name="Folder",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.CharField(max_length=4096)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("workspaces", "Workspaces"),
                            ("pizzapi-home", "PizzaPi home"),
                            ("allowed-root", "Shared files"),
                        ],
                        default="workspaces",
                        max_length=16,
                    ),
                ),
                (
                    "agent_path",
                    models.CharField(
                        blank=True,
                        help_text="Only if it differs, as for a hub in a container. A project’s key hashes this path.",
                        max_length=4096,
                        verbose_name="path as agents see it",
                    ),
                ),
                ("added_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["-kind", "path"],
                "constraints": [models.UniqueConstraint(fields=("path", "kind"), name="one_folder_per_kind")],
            },
        ),
        migrations.CreateModel(
            name="KnownSecret",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("value", models.TextField()),
                ("in_name", models.BooleanField(default=False)),
                (
                    "checkout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="known_secrets",
                        to="projects.checkout",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Machine",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("owner_name", models.CharField(max_length=150)),
                ("contact_at", models.DateTimeField(null=True)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="MemoryFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=4096)),
                (
                    "blob",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="projects.blob",
                    ),
                ),
                (
                    "checkout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="projects.checkout",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Mirror",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("home", models.CharField(max_length=600)),
                ("key", models.CharField(max_length=600)),
                ("layout", models.TextField(blank=True)),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("accepts_edits", models.BooleanField(default=False)),
                ("contact_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("blobs", models.ManyToManyField(related_name="mirrors", to="projects.blob")),
                (
                    "checkout",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mirror",
                        to="projects.checkout",
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mirrors",
                        to="projects.machine",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PendingEdit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=4096)),
                ("batch", models.CharField(max_length=32)),
                ("action", models.CharField(blank=True, max_length=16)),
                ("note", models.TextField(blank=True)),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Pending"), ("conflict", "Conflict"), ("refused", "Refused")],
                        default="waiting",
                        max_length=8,
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                (
                    "after",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="projects.blob",
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "before",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="projects.blob",
                    ),
                ),
                (
                    "checkout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pending_edits",
                        to="projects.checkout",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "role",
                    models.IntegerField(choices=[(1, "Viewer"), (2, "Editor"), (3, "Reviewer")], null=True),
                ),
                ("author_name", models.CharField(max_length=150)),
                ("expires_at", models.DateTimeField()),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("role", models.IntegerField(choices=[(1, "Viewer"), (2, "Editor"), (3, "Reviewer")])),
                (
                    "group",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="auth.group",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-role", "id"],
            },
        ),
        migrations.AddField(
            model_name="checkout",
            name="joined_from",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="projects.project",
            ),
        ),
        migrations.AddField(
            model_name="checkout",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="checkouts", to="projects.project"
            ),
        ),
        migrations.CreateModel(
            name="App",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("manifest", models.CharField(max_length=4096)),
                ("daemon_cwd", models.CharField(blank=True, max_length=4096)),
                ("env", models.JSONField(default=dict)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="apps",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "scope",
                    models.CharField(
                        choices=[
                            ("gate", "Check deploys and request reviews"),
                            ("sync", "Sync one machine"),
                            ("read", "Read, with secrets masked"),
                            ("write", "Read and edit"),
                            ("full", "All that its user can do"),
                        ],
                        default="full",
                        max_length=8,
                    ),
                ),
                ("machine", models.CharField(blank=True, max_length=100)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
                ("used_at", models.DateTimeField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Activity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("actor", models.CharField(max_length=150)),
                ("action", models.CharField(max_length=32)),
                ("detail", models.TextField()),
                ("url", models.TextField(blank=True)),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="activity",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "activity",
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("manifest", models.CharField(max_length=1024)),
                ("digest", models.CharField(max_length=64)),
                ("name", models.TextField()),
                ("runtime", models.CharField(max_length=32)),
                ("layout", models.JSONField()),
                ("erased", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("changes-requested", "Changes requested"),
                            ("approved", "Approved"),
                            ("revoked", "Revoked"),
                        ],
                        default="waiting",
                        max_length=20,
                    ),
                ),
                ("requester_name", models.CharField(max_length=150)),
                ("requested_at", models.DateTimeField(auto_now_add=True)),
                ("commit", models.CharField(blank=True, max_length=64)),
                ("commit_author", models.CharField(blank=True, max_length=500)),
                ("approver_name", models.CharField(blank=True, max_length=150)),
                ("approved_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviews",
                        to="projects.project",
                    ),
                ),
                (
                    "requester",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="ReviewFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.CharField(max_length=1024)),
                (
                    "blob",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="projects.blob"
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="projects.review",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReviewNote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("comment", "commented"),
                            ("approved", "approved"),
                            ("changes-requested", "asked for changes"),
                            ("revoked", "revoked the approval"),
                        ],
                        max_length=20,
                    ),
                ),
                ("author_name", models.CharField(max_length=150)),
                ("text", models.TextField(blank=True)),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notes",
                        to="projects.review",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("seen", "First seen"),
                            ("created", "Created"),
                            ("changed", "Changed"),
                            ("renamed", "Renamed"),
                            ("deleted", "Deleted"),
                            ("restored", "Restored"),
                            ("displaced", "Clashed with a save"),
                        ],
                        max_length=16,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("author_name", models.CharField(blank=True, max_length=150)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "before",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="projects.blob",
                    ),
                ),
                (
                    "blob",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="projects.blob",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="projects.memoryfile",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.AddField(
            model_name="memoryfile",
            name="reviewed",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="projects.revision",
            ),
        ),
        migrations.CreateModel(
            name="InboxItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("renamed", models.BooleanField(default=False)),
                ("credits", models.JSONField(default=list)),
                ("rank", models.IntegerField(default=0)),
                ("finding_ids", models.JSONField(default=list)),
                ("hides_text", models.BooleanField(default=False)),
                ("cut_line", models.IntegerField(null=True)),
                ("pushed_lines", models.JSONField(default=list)),
                ("shrank_by", models.IntegerField(default=0)),
                ("reach", models.CharField(blank=True, max_length=16)),
                ("editable", models.BooleanField(default=False)),
                (
                    "checkout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.checkout"
                    ),
                ),
                (
                    "file",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="inbox_item",
                        to="projects.memoryfile",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.revision"
                    ),
                ),
            ],
            options={
                "ordering": ["-rank", "-revision_id"],
            },
        ),
        migrations.CreateModel(
            name="RulePolicy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rule", models.CharField(max_length=64)),
                ("level", models.CharField(max_length=8)),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="policies",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SearchText",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=4096)),
                ("digest", models.CharField(max_length=64)),
                ("text", models.TextField()),
                ("folded", models.TextField()),
                ("stretches", models.JSONField(default=list)),
                ("editable", models.BooleanField(default=True)),
                (
                    "checkout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="search_texts",
                        to="projects.checkout",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.TextField()),
                ("author_name", models.CharField(max_length=150)),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "checkout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="projects.checkout",
                    ),
                ),
                (
                    "merged_from",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="merges",
                        to="projects.checkout",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="StepChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=4096)),
                (
                    "after",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="projects.blob",
                    ),
                ),
                (
                    "before",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="projects.blob",
                    ),
                ),
                (
                    "step",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="projects.step",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Waiver",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fingerprint", models.CharField(max_length=128)),
                ("author_name", models.CharField(max_length=150)),
                ("reason", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("last_day", models.DateField()),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="waivers",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["state", "-rank", "rule", "id"], name="open_worst_first"),
        ),
        migrations.AddConstraint(
            model_name="finding",
            constraint=models.UniqueConstraint(
                fields=("checkout", "fingerprint"), name="one_finding_per_print"
            ),
        ),
        migrations.AddIndex(
            model_name="appsummary",
            index=models.Index(fields=["checkout", "worst_rank"], name="worst_by_checkout"),
        ),
        migrations.AddConstraint(
            model_name="mirror",
            constraint=models.UniqueConstraint(
                fields=("machine", "home", "key"), name="one_mirror_per_store"
            ),
        ),
        migrations.AddConstraint(
            model_name="grant",
            constraint=models.CheckConstraint(
                condition=models.Q(("user", None), ("group", None), _connector="XOR"),
                name="a_user_or_a_group",
            ),
        ),
        migrations.AddIndex(
            model_name="checkout",
            index=models.Index(fields=["-errors", "-warnings", "key"], name="worst_first"),
        ),
        migrations.AddIndex(
            model_name="checkout",
            index=models.Index(fields=["project", "state"], name="states_by_project"),
        ),
        migrations.AddConstraint(
            model_name="checkout",
            constraint=models.UniqueConstraint(
                fields=("machine", "home", "key"), name="one_checkout_per_store"
            ),
        ),
        migrations.AddConstraint(
            model_name="app",
            constraint=models.UniqueConstraint(fields=("project", "manifest"), name="one_app_per_manifest"),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(
                fields=("project", "manifest", "digest"), name="one_review_per_digest"
            ),
        ),
        migrations.AddConstraint(
            model_name="memoryfile",
            constraint=models.UniqueConstraint(fields=("checkout", "name"), name="one_file_per_name"),
        ),
        migrations.AddIndex(
            model_name="inboxitem",
            index=models.Index(fields=["-rank", "-revision"], name="riskiest_first"),
        ),
        migrations.AddConstraint(
            model_name="rulepolicy",
            constraint=models.UniqueConstraint(fields=("project", "rule"), name="one_policy_per_project"),
        ),
        migrations.AddConstraint(
            model_name="rulepolicy",
            constraint=models.UniqueConstraint(
                condition=models.Q(("project", None)), fields=("rule",), name="one_policy_per_hub"
            ),
        ),
        migrations.AddConstraint(
            model_name="searchtext",
            constraint=models.UniqueConstraint(fields=("checkout", "name"), name="one_text_per_file"),
        ),
        migrations.RunPython(_add_search_index, _drop_search_index),
    ]
