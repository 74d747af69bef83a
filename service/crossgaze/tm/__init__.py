"""Translation memory: find a similar sentence, and adapt its translation to a new one."""
