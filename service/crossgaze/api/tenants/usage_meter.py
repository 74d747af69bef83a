"""Count each tenant's characters, enforce its monthly quota, and share the counts via the store.

A text is charged before it is translated and a file afterwards, and both are refunded if they are
not delivered. Once a second the counts are written to the store, and the other replicas' are read.
No request fails because the store is unavailable.
"""

import logging
import threading
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

from crossgaze.api.http.errors import logging_failures
from crossgaze.api.storage import Storage
from crossgaze.api.tenants.directory import Tenant, TenantDirectory
from crossgaze.concurrency.cancellation import current_work
from crossgaze.errors import QuotaExceededError
from crossgaze.store.records import Owner

logger = logging.getLogger(__name__)

_SYNC_SECONDS = 1
_PATIENCE_SECONDS = 2
# A replica grants this part of a quota without asking the store, and may overshoot by as much.
_UNCHECKED_PART = 0.01

_Account = tuple[Owner, str]  # an owner and a month


def this_month() -> str:
    return f"{datetime.now(UTC):%Y-%m}"


def seconds_to_next_month() -> int:
    return int(_next_month().timestamp() - time.time()) + 1


def _next_month() -> datetime:
    now = datetime.now(UTC)
    later = now.replace(day=1) + timedelta(days=32)
    return datetime(later.year, later.month, 1, tzinfo=UTC)


class UsageMeter:
    """This replica's count of each tenant's characters, with a thread that synchronises it."""

    def __init__(self, storage: Storage, directory: TenantDirectory, *, makes_store: bool) -> None:
        """Unless `makes_store`, counts stay in memory until something else creates the store."""
        self._storage, self._directory, self._makes_store = storage, directory, makes_store
        self._own, self._written = Counter[_Account](), Counter[_Account]()
        self._others: dict[_Account, int] = {}
        self._lock = threading.Condition()
        self._syncs_begun = self._syncs_ended = 0
        self._is_wanted = self._is_store_away = self._is_stopped = False
        self.thread = threading.Thread(target=self._serve, name="crossgaze-usage", daemon=True)

    def stop(self, patience: float = 5) -> None:
        """Write the last counts, and log any that could not be stored."""
        with self._lock:
            self._is_stopped = True
            self._lock.notify_all()
        self.thread.join(patience)
        for account, count in self._own.copy().items() if self._is_kept else ():
            if lost := count - self._written[account]:
                name, month = account[0].name or "all callers", account[1]
                logger.error("%d characters for %s in %s could not be stored", lost, name, month)

    @property
    def _is_kept(self) -> bool:
        return self._makes_store or self._storage.is_in_use

    def used(self, tenant: Tenant, month: str) -> int:
        account = tenant.owner, month
        return self._own[account] + self._others.get(account, 0)

    def check(self, tenant: Tenant, month: str, characters: int) -> None:
        quota = tenant.characters_a_month
        if quota is not None and (used := self.used(tenant, month)) + characters > quota:
            raise _exceeded(quota, used)

    def add(self, tenant: Tenant, month: str, characters: int) -> None:
        """Count the characters. If they would exceed the quota, raise and count nothing."""
        account, quota = (tenant.owner, month), tenant.characters_a_month
        with self._lock:
            self.check(tenant, month, characters)
            self._own[account] += characters
            if quota is None:
                return
            unchecked = self._own[account] - self._written[account]
            if account in self._others and unchecked <= quota * _UNCHECKED_PART:
                return
            self.sync()
            if self.used(tenant, month) > quota:
                self._own[account] -= characters
                self._want_sync()
                raise _exceeded(quota, self.used(tenant, month))

    def refund(self, tenant: Tenant, month: str, characters: int) -> None:
        with self._lock:
            self._own[tenant.owner, month] -= characters

    def sync(self) -> None:
        """Wait for one exchange of counts with the store, unless it is unavailable."""
        with self._lock:
            if self._is_store_away or not self.thread.is_alive():
                return
            wanted = self._syncs_begun + 1
            self._want_sync()
            current_work().before_blocking()
            if not self._lock.wait_for(lambda: self._syncs_ended >= wanted, _PATIENCE_SECONDS):
                self._is_store_away = True

    def _want_sync(self) -> None:
        self._is_wanted = True
        self._lock.notify_all()

    def _serve(self) -> None:
        is_last = False
        while not is_last:
            with self._lock:
                self._lock.wait_for(lambda: self._is_wanted or self._is_stopped, _SYNC_SECONDS)
                is_last, is_wanted, self._is_wanted = self._is_stopped, self._is_wanted, False
                self._syncs_begun += 1
                changed = {at: each for at, each in self._own.items() if each != self._written[at]}
            is_done = False
            with logging_failures():
                self._sync_with_store(changed, is_wanted)
                is_done = True
            with self._lock:
                self._syncs_ended, self._is_store_away = self._syncs_begun, not is_done
                self._lock.notify_all()

    def _sync_with_store(self, changed: dict[_Account, int], is_wanted: bool) -> None:
        if not (self._storage.is_in_use or (self._makes_store and changed)):
            return
        usage, tenants, month = self._storage.open().usage, self._directory.tenants, this_month()
        if changed:
            usage.write(changed)
        others = {}
        if is_wanted or any(each.characters_a_month is not None for each in tenants):
            others = usage.of_other_processes([each.owner for each in tenants], month)
        with self._lock:
            self._others |= {(owner, month): count for owner, count in others.items()}
            for account, count in changed.items():
                self._written[account] = count


class Charge:
    """The characters billed for one request or job. They count in the month in which it began."""

    def __init__(self, meter: UsageMeter, tenant: Tenant) -> None:
        self._meter, self._tenant, self._month = meter, tenant, this_month()
        self._lock, self._characters, self._is_settled = threading.Lock(), 0, False

    @property
    def left(self) -> int | None:
        quota = self._tenant.characters_a_month
        return None if quota is None else quota - self._meter.used(self._tenant, self._month)

    def check(self, characters: int) -> None:
        self._meter.check(self._tenant, self._month, characters)

    def spend(self, characters: int) -> None:
        if not characters:
            return
        self._meter.add(self._tenant, self._month, characters)
        with self._lock:
            if not self._is_settled:
                self._characters += characters
                return
        self._meter.refund(self._tenant, self._month, characters)  # it was settled meanwhile

    def settle(self, *, is_delivered: bool) -> int:
        """End the charge, with a refund unless `is_delivered`. Return the characters billed."""
        with self._lock:
            self._is_settled = True
        if self._characters and not is_delivered:
            self._meter.refund(self._tenant, self._month, self._characters)
        return self._characters if is_delivered else 0


def _exceeded(quota: int, used: int) -> QuotaExceededError:
    return QuotaExceededError(
        f"this would pass your quota of {quota} characters a month, of which "
        f"{max(quota - used, 0)} are left until {_next_month():%Y-%m-%d}",
        seconds_to_next_month(),
    )
