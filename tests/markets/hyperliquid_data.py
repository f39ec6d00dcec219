"""Made-up replies in the shapes of Hyperliquid's info API."""

BTC_MARK = 81_250
_START = 1_750_000_000_000
_HOUR = 3_600_000
_DAY = 24 * _HOUR
_DELISTED = ("MATIC", "xyz:LLY")


def _markets(*rows):
    """Each row has the name, mark price, price a day ago, hourly funding, open interest in coins
    and the day's volume in dollars."""
    universe = [
        {"name": name, "szDecimals": 2, "maxLeverage": 10}
        | ({"isDelisted": True} if name in _DELISTED else {})
        for name, *_ in rows
    ]
    keys = ("markPx", "prevDayPx", "funding", "openInterest", "dayNtlVlm")
    contexts = [
        dict(zip(keys, map(str, figures), strict=True)) | {"oraclePx": str(figures[0])}
        for _, *figures in rows
    ]
    return [{"universe": universe, "collateralToken": 0}, contexts]


def _dexes(**tickers):
    """The main dex comes first, as a null."""
    return [None] + [
        {"name": dex, "assetToStreamingOiCap": [[f"{dex}:{name}", "5000000.0"] for name in names]}
        for dex, names in tickers.items()
    ]


def _state(equity, *positions):
    """Each position has the coin, signed size, entry price, mark price and liquidation price."""
    rows = [
        {
            "coin": coin,
            "szi": str(size),
            "entryPx": str(entry),
            "positionValue": str(abs(size) * mark),
            "unrealizedPnl": str(size * (mark - entry)),
            "returnOnEquity": str(5 * size * (mark - entry) / (abs(size) * entry)),
            "leverage": {"type": "cross", "value": 5},
            "liquidationPx": liquidation and str(liquidation),
        }
        for coin, size, entry, mark, liquidation in positions
    ]
    return {
        "marginSummary": {"accountValue": equity},
        "withdrawable": "0.0",
        "assetPositions": [{"type": "oneWay", "position": row} for row in rows],
    }


def _history(hours_apart):
    """An account that loses a little overall, while a deposit doubles its value."""
    pnls = [0, 40, -25, 10, -60, -30, 15, -45, -20, 5, -35, -50, -15, -40, -10, -55] * 2
    times = [_START + step * hours_apart * _HOUR for step in range(len(pnls))]
    values = [10_000 * (1 + (step >= 12)) + pnl for step, pnl in enumerate(pnls)]
    return {
        "accountValueHistory": [[t, str(value)] for t, value in zip(times, values, strict=True)],
        "pnlHistory": [[t, str(pnl)] for t, pnl in zip(times, pnls, strict=True)],
        "vlm": "90000.0",
    }


def _fills(**fields):
    rows = [
        ("ETH", "2500.5", "2", "B", "Open Long", "0.0", "1.75"),
        ("ETH", "2620.0", "1.5", "A", "Close Long", "179.25", "1.4"),
        ("SOL", "141.2", "30", "B", "Close Short", "-36.0", "-0.12"),
    ]
    keys = ("coin", "px", "sz", "side", "dir", "closedPnl", "fee")
    return [
        dict(zip(keys, row, strict=True)) | {"time": _START + n * _HOUR} | fields
        for n, row in enumerate(rows)
    ]


def _levels(*rows):
    return [{"px": price, "sz": size, "n": 1} for price, size in rows]


_FILLERS = [(f"COIN{n}", 100 + n, 100 + n, "0.0000125", 50 + n, 9_000 + n) for n in range(70)]

REPLIES = {
    "perpDexs": _dexes(
        xyz=["TSLA", "NVDA", "SILVER", "LLY"], flx=["TSLA"], vntl=["ROCKET"], hyna=["BTC", "SOL"]
    ),
    "metaAndAssetCtxs_main": _markets(
        ("BTC", BTC_MARK, 85_000, "-0.000005", 16_000, 2_400_000_000),
        ("ETH", 2_600, 2_500, "0.00002", 300_000, 900_000_000),
        ("MATIC", "0.4", "0.4", 0, 0, 0),
        ("SOL", 140, 154, "-0.00004", 2_000_000, 350_000_000),
        ("DOGE", "0.2", "0.19", "0.00003", 90_000_000, 20_000_000),
        ("kPEPE", "0.008", "0.007", "0.00009", 700_000_000, 15_000_000),
        ("KAS", "0.05", "0.051", "-0.00001", 8_000_000, 600_000),
        ("0G", "1.5", "1.6", "-0.0002", 400_000, 800_000),
        ("DYDX", "0.5", "0.495", "0.00001", 3_000_000, 700_000),
        *_FILLERS,
    ),
    "metaAndAssetCtxs_xyz": _markets(
        ("xyz:TSLA", 410, 400, "0.000006", 60_000, 30_000_000),
        ("xyz:LLY", 900, 900, 0, 0, 0),
        ("xyz:NVDA", 180, 183, "0.000007", 200_000, 45_000_000),
        ("xyz:SILVER", 70, 65, "0.00005", 900_000, 400_000_000),
    ),
    # The last level on each side is more than 2% from the middle.
    "l2Book": {
        "levels": [
            _levels(("0.4995", "90000"), ("0.495", "250000"), ("0.48", "999999")),
            _levels(("0.5005", "70000"), ("0.507", "310000"), ("0.52", "999999")),
        ]
    },
    # The first rows are eight hours apart and the rest one hour, as in Hyperliquid's own past.
    "fundingHistory": [
        {"fundingRate": rate, "premium": "0.0", "time": _START + hour * _HOUR}
        for hour, rate in [(0, "0.0003"), (8, "0.0001"), (16, "-0.00024"), (17, "0.00002")]
    ],
    "clearinghouseState_empty": _state("0.0"),
    "clearinghouseState": _state(
        "20000.0",
        ("BTC", -0.5, 80_000, 82_000, 123_000),
        ("ETH", 4, 2_500, 2_600, None),
        ("SOL", 50, 150, 140, 98),
    ),
    "portfolio": [
        [period, _history(hours_apart)]
        for period, hours_apart in [("day", 1), ("week", 5), ("month", 23), ("allTime", 168)]
    ],
    "userFills": _fills(),
    "userFillsByTime": _fills(feeToken="USDC"),
    # The contexts are not in the order of the pairs.
    "spotMetaAndAssetCtxs": [
        {
            "tokens": [
                {"name": name, "index": index}
                for name, index in [("USDC", 0), ("PURR", 1), ("HYPE", 9)]
            ],
            "universe": [
                {"name": "PURR/USDC", "tokens": [1, 0], "index": 0},
                {"name": "@7", "tokens": [9, 0], "index": 7},
            ],
        },
        [
            {"coin": coin, "markPx": price, "midPx": price}
            for coin, price in [("PURR/USDC", "0.1"), ("@3", "555.0"), ("@7", "31.5")]
        ],
    ],
    "spotClearinghouseState": {
        "balances": [
            {"coin": "USDC", "token": 0, "total": "42.5"},
            {"coin": "UNLISTED", "token": 9_999, "total": "7.0"},
        ]
    },
    "userNonFundingLedgerUpdates": [
        {"time": _START, "delta": {"type": "deposit", "usdc": "1500.25"}},
        {"time": _START + _DAY, "delta": {"type": "accountClassTransfer", "usdc": "300.0"}},
        {"time": _START + 2 * _DAY, "delta": {"type": "deposit", "usdc": "500.0"}},
        {"time": _START + 3 * _DAY, "delta": {"type": "withdraw", "usdc": "120.0", "fee": "1.0"}},
    ],
    "userRole": {"role": "vault"},
}
