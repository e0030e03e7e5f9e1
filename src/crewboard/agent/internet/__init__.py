"""How an agent reaches the web: the address rule, and the fetcher, search engines and proxy."""
