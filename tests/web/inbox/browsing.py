from playwright.sync_api import expect

expect.set_options(timeout=30_000)

PHONE = {"width": 375, "height": 700}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def told(page, words):
    expect(page.locator("#toast")).to_contain_text(words)
