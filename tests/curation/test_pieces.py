from memoryhub.markdown.pieces import entries_of, near_duplicates, sections_of, with_subsections

TEXT = """\ufeff---
title: x
---
# Title

- one
  continued

  still one
- two
```sh
- not an entry

# not a heading
```

## Part
A paragraph
in two lines.
1. three"""


def test_an_entry_keeps_what_belongs_to_it():
    found = [(entry.line, entry.last_line, entry.heading) for entry in entries_of(TEXT)]
    assert found == [(6, 9, "Title"), (10, 15, "Title"), (18, 19, "Part"), (20, 20, "Part")]


def test_sections_make_up_the_body():
    sections = sections_of(TEXT)
    assert [section.heading for section in sections] == ["Title", "Part"]
    assert "".join(section.text for section in sections) == TEXT[TEXT.index("# Title") :]


def test_an_id_outlives_other_changes_and_tells_twins_apart():
    before, after = entries_of("- a\n- a"), entries_of("- new\n- a\n- a\n- newer\n")
    assert [entry.id for entry in before] == [entry.id for entry in after[1:3]]
    assert before[0].id != before[1].id


def test_near_duplicates_are_alike_in_most_words():
    entries = entries_of(
        "- Run the tests with bun before a commit\n- Deploy with make release\n"
        "- Always run the tests with Bun before a commit.\n- 部署之前先运行测试\n- 部署之前要先运行测试\n"
    )
    alike = near_duplicates(entries)
    assert {entry.line: alike[entry.id].line for entry in entries if entry.id in alike} == {3: 1, 5: 4}


def test_an_unclosed_fence_or_one_space_does_not_join_entries():
    assert [entry.line for entry in entries_of("- a\n```sh\nmake\n- b\n - c\n - d\n   - under d\n")] == [
        1,
        4,
        5,
        6,
    ]


def test_a_section_takes_its_subsections_along():
    sections = sections_of("# Title\n## A\n### A1\n## B\n")
    assert [s.heading for s in with_subsections(sections, {sections[1].id})] == ["A", "A1"]
    assert [s.heading for s in with_subsections(sections, {sections[0].id})] == ["Title"]
