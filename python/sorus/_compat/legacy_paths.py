LEGACY_PATHS: dict[str, tuple[str, ...]] = {}
