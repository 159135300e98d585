"""Moving sessions, notes and projects: always a preview first, and then a journal."""
