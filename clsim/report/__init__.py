"""Answers as people read them.

`commands/` has one description of each command's answer, as a tree of the blocks in `blocks` and `charts`. The painters
`terminal`, `html` and `picture` paint any such tree, and know no command. `perfetto` and `commands_csv` export a run.
"""
