"""The AES S-box, from its definition in FIPS 197, section 5.1.1."""


def _sbox() -> tuple[int, ...]:
    powers = [1]  # Of 3, which generates the field's units.
    while len(powers) < 255:
        last = powers[-1]
        powers.append(last ^ (last << 1) ^ (0x11B if last & 0x80 else 0))
    inverses = {0: 0} | {power: powers[-exponent] for exponent, power in enumerate(powers)}
    spread = (b ^ b << 1 ^ b << 2 ^ b << 3 ^ b << 4 for b in map(inverses.__getitem__, range(256)))
    return tuple((wide ^ wide >> 8 ^ 0x63) & 0xFF for wide in spread)


SBOX = _sbox()
