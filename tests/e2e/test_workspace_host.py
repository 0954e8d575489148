"""In a workspace, tools find the public configuration that they find unconfined."""

import shutil

from support.case import BoxTest


class PublicConfiguration(BoxTest):
    def in_workspace(self, script: str) -> str:
        return self.output("-t", "workspace(%g)", "sh", "-c", script)

    def assertSameOutput(self, script: str) -> None:
        self.assertEqual(self.in_workspace(script), self.shell(script))

    def test_media_types(self):
        source = "import mimetypes; print(mimetypes.guess_type('a.odt'))"
        self.assertSameOutput(f'python3 -c "{source}"')

    def test_chromiums_start_up_script(self):
        if not shutil.which("chromium"):
            self.skipTest("chromium is not installed")
        self.assertSameOutput("chromium --version 2>/dev/null")

    def test_the_rest_of_etc_stays_closed(self):
        script = "cat /etc/chromium/master_preferences /etc/fstab 2>/dev/null | wc -c"
        self.assertEqual(self.in_workspace(script), "0\n")
