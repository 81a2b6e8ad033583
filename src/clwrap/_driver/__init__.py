"""Calling a driver, and owning its objects."""

from clwrap._driver.info import NameVersion as NameVersion
from clwrap._driver.info import Version as Version
from clwrap._driver.resource import Resource as Resource
