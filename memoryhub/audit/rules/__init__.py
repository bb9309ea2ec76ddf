"""The rules that look at one project. Each shares its name with its test and its entry in the docs."""

from memoryhub.audit.hit import Check
from memoryhub.audit.rules import content, index, loading, paths, settings

CHECKS: dict[str, Check] = {
    check.__name__.replace("_", "-"): check
    for check in (
        content.secret,
        content.hidden_text,
        content.prompt_breakout,
        content.suspicious_instruction,
        content.bad_encoding,
        paths.path_escape,
        paths.sensitive_file_loaded,
        paths.developer_notes_loaded,
        paths.inherited_instructions,
        paths.loose_permissions,
        paths.unreadable,
        settings.daemon_directory_memory,
        settings.memory_not_disabled,
        settings.agent_writable_memory,
        settings.repository_overrides_prompt,
        settings.invalid_manifest,
        settings.missing_pin,
        settings.ignored_setting,
        loading.truncated_memory,
        loading.near_limit,
        loading.unloaded_memory,
        loading.shadowed_memory,
        loading.unknown_app,
        loading.ignored_rules_folder,
        index.dead_link,
        index.unlinked_topic,
        index.duplicate_entry,
    )
}
