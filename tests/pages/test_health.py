import re

from tests.daily import CALM
from tests.pages.shop import FEATURE, MONITOR, run
from tests.project import AFTER, BEFORE, FRUIT, answers, eventually
from tests.servers import execute, free_port
from tests.web.site import Reading, read


def text_of(project, address="/"):
    return Reading(project.get(address, headers={"Accept": "text/html"}).text).text


def test_runs_that_cannot_write_to_the_store_show_as_failing(project, postgres):
    run_with = {**FRUIT, "schedule": "1s"}
    project.write("fruit.csv", answers({2022: BEFORE, 2023: BEFORE}))
    project.configure(run_with, store=postgres)
    with project.daemon():
        eventually(lambda: "1 monitor: 1 OK" in text_of(project))
        execute(postgres, "ALTER TABLE monitors ADD CONSTRAINT refuses CHECK (runs < 0) NOT VALID")
        eventually(lambda: "1 monitor is failing" in text_of(project))
        for address in ("/", MONITOR, FEATURE):
            assert "refuses" in text_of(project, address)


def test_a_page_says_so_while_the_store_is_down_and_recovers_with_it(project, postgres, postgres_server):
    project.write("fruit.csv", answers({2022: BEFORE, 2023: BEFORE}))
    project.configure(FRUIT, store=postgres)
    with project.daemon():
        eventually(lambda: "1 OK" in text_of(project))
        with postgres_server.stopped():
            answer = project.get("/", headers={"Accept": "text/html"})
        assert answer.status_code == 503
        assert "store" in Reading(answer.text).text and "OK" not in Reading(answer.text).text
        eventually(lambda: "1 OK" in text_of(project))


def test_a_refused_reload_is_told_on_every_page_until_it_is_mended(project):
    run(project, {2022: BEFORE, 2023: BEFORE})
    with project.daemon():
        project.configure({**FRUIT, "treshold": 1})
        eventually(lambda: "was not reloaded" in text_of(project))
        assert all("treshold" in text_of(project, address) for address in ("/", MONITOR, FEATURE))
        project.configure(FRUIT)
        eventually(lambda: "Configuration loaded" in text_of(project))


def test_a_failing_monitor_says_when_it_first_and_last_failed_and_when_it_tries_again(project):
    run(project, {2022: BEFORE, 2023: BEFORE}, schedule="1s")
    (project.folder / "fruit.csv").unlink()
    with project.daemon():
        eventually(lambda: "1 alert is firing" in text_of(project))
        when = r"\d{4}-\d\d-\d\d \d\d:\d\d UTC"
        times = f"First at {when}, last at {when}. The next try is at {when}"
        eventually(lambda: re.search(times, text_of(project, MONITOR)))
        assert "`" not in text_of(project)


def test_a_message_that_cannot_be_delivered_is_told(project):
    project.write("fruit.csv", answers({2023: BEFORE, 2024: AFTER}))
    project.configure(FRUIT, receivers=[{"name": "hook", "webhook": f"http://127.0.0.1:{free_port()}/secret"}])
    with project.daemon():
        eventually(lambda: "1 message for hook not delivered" in text_of(project))
        assert "secret" not in text_of(project)


def test_a_monitor_whose_runs_have_stopped_is_not_green(daily, visit):
    daily.run([CALM, CALM])
    client = visit(daily.project)
    assert "1 monitor is overdue" in read(client, "/").text
    assert "It has not run since 2022-01-01" in read(client, "/monitor?monitor=m").text


def test_a_refused_host_gets_a_page_that_says_why_and_nothing_of_the_store(project):
    run(project, {2023: BEFORE, 2024: AFTER})
    host = project.listen.replace("127.0.0.1", "site.example.com")
    with project.daemon():
        answer = project.get("/", headers={"Host": host, "Accept": "text/html"})
    assert answer.status_code == 403 and "external_url" in answer.text and "fruit" not in answer.text
