# What `inkloop compare` runs once the loop has finished. It is in no workspace's playbook.
start: direct
nodes:
  direct: {run: direct, next: {ok: compare}, failure: end}
  compare: {run: compare, next: {ok: end}, failure: end}
