"""Translation memory: find a like sentence, and fit its translation to a new one."""
