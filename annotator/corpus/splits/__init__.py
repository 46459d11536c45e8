"""Pool, dev and gold: who assigns them, and the one door between the corpus and whatever learns."""
