"""What each user said: sessions, summaries, facts, recall and erasure."""
