"""Install a conda-forge package into a folder: conda_install.py PACKAGE FOLDER"""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(package: str, folder: str) -> None:
    records = await solve(["conda-forge"], [package], virtual_packages=VirtualPackage.detect())
    await install(records, folder, show_progress=False)


asyncio.run(main(*sys.argv[1:]))
# rattler's threads can crash an interpreter that is shutting down, after the work is done.
os._exit(0)
