"""The manager's site on a folder of its own, with a door that the test plays."""

import io

from livegate.access.entries import EntryStore
from livegate.access.members_settings import MembersConfig
from livegate.access.store import MemberStore
from livegate.web.manager import password
from livegate.web.manager.app import manager_app
from livegate.web.settings import ManagerConfig

PASSWORD = "thé right password"
FORM = {"name": "Ada", "badge": "", "valid_from": "", "valid_until": "", "when": "always"}


class Office:
    def __init__(self, folder, model=None, require="face"):
        self.config = MembersConfig(store=folder / "members.db", model=model, require=require)
        self.members, self.entries = MemberStore(self.config.store), EntryStore(self.config.entries_path)
        password.set_password(self.config.password_path, PASSWORD)
        self.answers = {"outages": [], "faults": {}, "await_newcomer": None, "take_newcomer": None}
        self.app = manager_app("front", ManagerConfig(), self.config, self)

    def ask(self, question):
        return self.answers[question]

    def tell(self, news, detail=""):
        raise AssertionError(detail)

    def client(self, address="127.0.0.1"):
        return Client(self.app.test_client(), address)

    def signed_in(self):
        client = self.client()
        assert client.sign_in().status_code == 303
        return client


class Client:
    def __init__(self, http, address):
        self.http, self.get = http, http.get
        http.environ_base["REMOTE_ADDR"] = address

    def sign_in(self, password=PASSWORD):
        token = csrf_token_in(self.get("/sign-in").text)
        return self.http.post("/sign-in", data={"password": password, "csrf_token": token})

    def post(self, path, **fields):
        headers = {"X-Requested-With": "fetch", "X-CSRFToken": self.get("/csrf-token").json["token"]}
        return self.http.post(path, data=fields, headers=headers)

    def shown(self, member_id):
        return self.get(f"/people/{member_id}").text.partition('name="shown" value="')[2].partition('"')[0]

    def save(self, member_id="new", photos=None, **fields):
        files = [(io.BytesIO(content), name) for name, content in (photos or {}).items()]
        fields.setdefault("shown", self.shown(member_id))
        return self.post(f"/people/{member_id}", **FORM | fields, photos=files)


def csrf_token_in(page):
    return page.partition('name="csrf_token" value="')[2].partition('"')[0]
