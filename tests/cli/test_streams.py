import logging
import os
import subprocess
import sys

from kvqa.cli.streams import showing_messages


def test_redirected_output_is_utf8_whatever_the_code_page(write):
    table = write("cities.csv", "name,country\nŁódź,Poland\nLeeds,England\n")
    command = [sys.executable, "-c", "from kvqa.cli.main import main; main()", "knowledge", "show", "Łódź"]
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*command, "--name", table], env=windows, capture_output=True)
    assert done.returncode == 0 and "Łódź" in done.stdout.decode()


def test_the_librarys_messages_are_shown_only_during_a_command(capsys):
    logger = logging.getLogger("kvqa.anywhere")
    with showing_messages():
        logger.info("during")
    logger.info("after")
    assert capsys.readouterr() == ("", "during\n")
