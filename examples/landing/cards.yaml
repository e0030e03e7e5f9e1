# Six changes to the library "inflection", all made side by side. README.md says how to run them.
title: Six changes to inflection
budget: 5
steps:
  # These two conflict in their text: each adds a last line to one file.
  cactus:
    title: Make the plural of cactus cacti
    body: Add the irregular word on the last line of inflection/__init__.py. Test it in a new test_cactus.py.
    assignee: coder
  goose:
    title: Make the plural of goose geese
    body: Add the irregular word on the last line of inflection/__init__.py. Test it in a new test_goose.py.
    assignee: coder
  # These two conflict only in meaning: git merges them cleanly, and one calls what the other has renamed.
  rename:
    title: Rename transliterate to to_ascii
    body: Change every use, in the tests and docs too. Keep no alias.
    assignee: coder
  initials:
    title: Add initials
    body: >-
      In a new inflection/names.py, initials("Émile Zola") gives "EZ". Use the library's own function to drop accents.
      Test it in a new test_names.py.
    assignee: coder
  # These two conflict with nothing.
  keys:
    title: Add foreign_key
    body: In a new inflection/keys.py, foreign_key("LineItem") gives "line_item_id". Test it in a new test_keys.py.
    assignee: coder
  counts:
    title: Add counted
    body: >-
      In a new inflection/counts.py, counted(2, "post") gives "2 posts", and counted(1, "post") gives "1 post".
      Test it in a new test_counts.py.
    assignee: coder
