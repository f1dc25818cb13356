"""A search for outages: random worlds, random uses of the public interface, and a visitor who watches.

| File | Its job |
|---|---|
| story.py | A sequence as plain data, which can be printed, replayed and shortened |
| places.py, estate.py | The front ends, and the sandbox that holds them |
| draw_world.py, draw_steps.py, draw_https.py, draw_access.py, draw_list.py | Draw a sequence from a seed |
| play.py, troubles.py, owner.py | Carry a step out, as the user, the cloud, or a zone's owner |
| list_play.py | Run the playbook reconcile, and check what it promises for the whole list |
| visitor.py, watch.py, claims.py | What works, whether it still does, and whether a result is true |
| consent.py, gaps.py | What a call asks to end, and the gaps that docs/reliability.md allows |
| search.py | Try one seed, and shrink what fails |

But for list_play.py, it uses only the public names of modules, roles and options. So it can also judge another
release's plugins.
"""
