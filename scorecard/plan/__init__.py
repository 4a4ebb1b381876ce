"""Works out what to measure: the cases, their fingerprints, and which stored trials count for them."""
