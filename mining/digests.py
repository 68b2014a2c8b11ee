"""Stable digests. Ids in every lake derive from these, so the algorithm is part of the lake format."""

import xxhash


def digest(*parts: str | bytes, length: int = 20) -> str:
    """The first `length` hex digits of a hash over the parts, which cannot run into each other."""
    state = xxhash.xxh3_128()
    for part in parts:
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        state.update(b"%d:" % len(data))
        state.update(data)
    return state.hexdigest()[:length]
