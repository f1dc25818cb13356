---
minor_changes:
  - appservice_certificate, containerapp_certificate - the diff shows a certificate's names and the day that it expires.
  - The manual has a tutorial, a page of concepts, guides for day one, moves and outages, and a reference. Start at ``docs/README.md``.
  - Tasks and progress lines say more plainly what is being done. If you pass a task's name to ``--start-at-task``, check it.
