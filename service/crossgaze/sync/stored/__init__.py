"""The files that `sync` keeps beside a project: the lock, the archive and the journal."""
