"""The access log of an outdoor shop that does not exist."""

import heapq
import math
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import lru_cache
from itertools import islice
from random import Random

from navmine.generate.draws import check_range, weighted

SITE = "https://shop.example"
CATALOGUE = {
    "tents": ["ridge-2", "dome-4", "solo-bivy", "tunnel-3", "tarp", "family-6"],
    "boots": ["trail-low", "alpine-gtx", "approach", "winter-pro", "sandal"],
    "packs": ["day-20", "trek-55", "summit-35", "hip-belt", "duffel-90"],
    "jackets": ["rain-shell", "down-parka", "fleece", "wind-smock"],
    "stoves": ["pocket-gas", "multi-fuel", "kettle-set"],
}
_PURCHASE = ["/cart", "/checkout", "/checkout/payment", "/checkout/thanks"]

# The routes that mining should find, and how often a visitor sets out on each.
JOURNEYS = [
    (["/", "/tents", "/tents/ridge-2", *_PURCHASE], 30),
    (["/sale", "/boots/alpine-gtx", "/help/sizes", *_PURCHASE], 18),
    (["/blog/first-overnight-hike", "/packs/trek-55", *_PURCHASE], 12),
    (["/", "/search", "/jackets/rain-shell", "/cart", "/help/shipping"], 12),
    (["/", "/login", "/account", "/account/orders", "/help/returns"], 10),
]

_ARTICLES = ["/blog/first-overnight-hike", "/blog/waterproofing", "/blog/winter-camping"]
_HELP = ["/help/sizes", "/help/shipping", "/help/returns", "/contact"]
_SHELL = ["/static/site.css", "/static/app.js", "/static/logo.svg", "/favicon.ico"]
_REFERRERS = ["-", "-", "https://search.example/", "https://social.example/"]
_WEBKIT = "AppleWebKit/537.36 (KHTML, like Gecko)"
_BROWSERS = [
    f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {_WEBKIT} Chrome/131.0.0.0 Safari/537.36",
    f"Mozilla/5.0 (Linux; Android 10; K) {_WEBKIT} Chrome/131.0.0.0 Mobile Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15"
    " (KHTML, like Gecko) Version/18.1 Mobile/15E148 Safari/604.1",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15"
    " (KHTML, like Gecko) Version/18.1 Safari/605.1.15",
    "Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0",
]
_CRAWLERS = [
    "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
    "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)",
]
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_DAY = 86_400
_MEAN_LINES_PER_VISIT = 9.5

# A request's time, its client, and the rest of its line after the time.
_Request = tuple[float, str, str]


def shop_log(
    lines: int = 50_000, *, days: float = 7.0, start: str = "2025-03-03", seed: int = 0
) -> Iterator[str]:
    """Yield the lines of a combined-format log in time order, each with its newline.

    Visitors browse, step back and reload, and some follow the routes in `JOURNEYS`. Around their
    page views are assets, form posts, dead links, crawlers and health checks. All addresses are
    from ranges that are reserved for tests and documentation.
    """
    check_range("lines", lines, 0)
    check_range("days", days, 0.001, 36_500)
    try:
        first_day = date.fromisoformat(start)
    except ValueError:
        raise ValueError(f"start= must be a date such as 2025-03-03, not {start!r}") from None
    midnight = datetime(first_day.year, first_day.month, first_day.day, tzinfo=UTC).timestamp()
    mean_gap = days * _DAY * _MEAN_LINES_PER_VISIT / max(lines, 1)
    return islice(_log(Random(seed), midnight, mean_gap), lines)


def _log(rng: Random, now: float, mean_gap: float) -> Iterator[str]:
    shop = _Shop(rng)
    draw_visit = weighted(rng, [shop.person, shop.crawler, shop.health_check], [90, 3, 7])
    pending: list[_Request] = []
    while True:
        busyness = 1 + 0.7 * math.cos(math.tau * (now / _DAY - 17 / 24))
        now += rng.expovariate(busyness / mean_gap)
        while pending and pending[0][0] <= now:
            time, client, rest = heapq.heappop(pending)
            minute, second = divmod(int(time), 60)
            yield f"{client} - - [{_stamp(minute)}:{second:02} +0000] {rest}\n"
        for request in draw_visit()(now):
            heapq.heappush(pending, request)


@lru_cache(maxsize=1)
def _stamp(minute: int) -> str:
    time = datetime.fromtimestamp(minute * 60, UTC)
    return f"{time.day:02}/{_MONTHS[time.month - 1]}/{time.year:04}:{time:%H:%M}"


def _site_map() -> dict[str, list[str]]:
    """Return each page's links, the most followed first."""
    departments = [f"/{name}" for name in CATALOGUE]
    links = {"/": [*departments, "/sale", "/search", "/blog", "/login"], "/blog": _ARTICLES}
    for name, items in CATALOGUE.items():
        products = [f"/{name}/{item}" for item in items]
        links[f"/{name}"] = products
        for product in products:
            links[product] = ["/cart", *(other for other in products if other != product), *_HELP]
    bestsellers = [links[department][0] for department in departments]
    links |= dict.fromkeys(["/sale", "/search", *_ARTICLES], bestsellers)
    links |= {page: ["/", *departments] for page in [*_HELP, "/checkout/thanks"]}
    return links | {
        "/cart": ["/checkout", "/help/shipping", "/"],
        "/checkout": ["/checkout/payment", "/login"],
        "/checkout/payment": ["/checkout/thanks"],
        "/login": ["/account"],
        "/account": ["/account/orders", "/"],
        "/account/orders": ["/help/returns", "/contact"],
    }


class _Shop:
    """The kinds of visit. Each yields its requests from a given time on."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        links = _site_map()
        self.pages = list(links)
        self.follow_link = {
            page: weighted(rng, targets, [1 / rank for rank in range(1, len(targets) + 1)])
            for page, targets in links.items()
        }
        self.draw_entry = weighted(rng, self.pages, [40 if p == "/" else 1 for p in self.pages])
        self.draw_journey = weighted(rng, *zip(*JOURNEYS, strict=True))

    def person(self, time: float) -> Iterator[_Request]:
        rng, uniform = self.rng, self.rng.random
        client, agent = self._address(), rng.choice(_BROWSERS)
        referrer = rng.choice(_REFERRERS)
        seen: set[str] = set()

        def request(delay: float, line: str, status: int) -> _Request:
            size = 0 if status in (303, 304) else 900 + int(uniform() * 40_000)
            return time + delay, client, f'"{line} HTTP/2.0" {status} {size} "{referrer}" "{agent}"'

        for page in self._journey() if uniform() < 0.4 else self._browse():
            query = ""
            if page == "/search":
                query = f"?q={rng.choice(list(CATALOGUE))}"
            elif not seen and uniform() < 0.15:
                query = "?utm_source=newsletter"
            if seen and page in ("/cart", "/account", "/checkout/thanks"):
                yield request(-1, f"POST {page}", 303)
            yield request(0, f"GET {page}{query}", 304 if page in seen else 200)
            referrer = SITE + page
            if not seen and uniform() < 0.7:
                yield from (request(0.3, f"GET {asset}", 200) for asset in _SHELL)
            if page not in seen and page.count("/") == 2:
                yield request(0.5, f"GET /images{page}.webp", 200)
            if uniform() < 0.01:
                yield request(3, "GET /summer-catalogue", 404)
            seen.add(page)
            time += 4 + rng.expovariate(1 / 35)

    def crawler(self, time: float) -> Iterator[_Request]:
        rng = self.rng
        client, agent = f"203.0.113.{rng.randint(1, 20)}", rng.choice(_CRAWLERS)
        for page in ["/robots.txt", "/sitemap.xml", *rng.sample(self.pages, rng.randint(5, 40))]:
            yield (
                time,
                client,
                f'"GET {page} HTTP/1.1" 200 {rng.randint(900, 40_000)} "-" "{agent}"',
            )
            time += 2

    def health_check(self, time: float) -> Iterator[_Request]:
        yield time, "192.0.2.10", '"GET / HTTP/1.1" 200 512 "-" "ELB-HealthChecker/2.0"'

    def _address(self) -> str:
        bits = self.rng.getrandbits(35)
        if bits >> 32 < 2:
            return f"2001:db8:{bits & 0xFFFF:x}::{bits >> 16 & 0xFFFF:x}"
        return f"198.{18 + (bits & 1)}.{bits >> 8 & 255}.{bits >> 16 & 255}"

    def _journey(self) -> Iterator[str]:
        """Follow a planted route, with the odd detour, until patience runs out."""
        uniform = self.rng.random
        for page in self.draw_journey():
            yield page
            if uniform() < 0.12:
                yield self.follow_link[page]()
                yield page
            if uniform() < 0.12:
                return

    def _browse(self) -> Iterator[str]:
        uniform = self.rng.random
        trail = [self.draw_entry()]
        yield trail[-1]
        while uniform() < 0.72:
            move = uniform()
            if move < 0.25 and len(trail) > 1:
                trail.pop()
            elif move < 0.96:  # The rest are reloads.
                trail.append(self.follow_link[trail[-1]]())
            yield trail[-1]
