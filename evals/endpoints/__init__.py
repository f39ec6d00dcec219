"""What each built-in chain can answer with no key, a free one and a paid one."""
