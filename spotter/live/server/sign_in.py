"""The answer to a request without the token: a form for a browser's window, and a line for a program."""

from html import escape

from aiohttp import web

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
_FORM = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>spotter: a token is needed</title>
<style>
  :root {{ color-scheme: light dark; font: 1.1rem/1.5 system-ui, sans-serif; }}
  main {{ max-width: 30rem; margin: 10vh auto; padding: 0 .5rem; }}
  input, button {{ box-sizing: border-box; max-width: 100%; padding: .5rem .8rem; font: inherit; }}
</style>
<main>
  <h1>{headline}</h1>
  <p>Type the token that spotter was given, or open the link that it printed if it made its own.</p>
  <form>{kept}
    <label>Token <input name="token" type="password" autocomplete="current-password"
      required autofocus></label>
    <button>Open</button>
  </form>
</main>
</html>
"""


def ask_for_token(request: web.Request) -> web.HTTPUnauthorized:
    headers = {"WWW-Authenticate": "Bearer"}
    is_window = request.method == "GET" and "text/html" in request.headers.get("Accept", "")
    if not is_window or request.path.startswith("/api/"):
        advice = "A token is needed. Add ?token=... to the address, or send it as Authorization: Bearer."
        return web.HTTPUnauthorized(text=advice, headers=headers)
    kept = "".join(
        f'<input type="hidden" name="{escape(name)}" value="{escape(value)}">'
        for name, value in request.query.items()
        if name != "token"
    )
    headline = "That token is not the right one" if "token" in request.query else "A token is needed"
    return web.HTTPUnauthorized(
        text=_FORM.format(headline=headline, kept=kept),
        content_type="text/html",
        headers={**headers, "Content-Security-Policy": _POLICY},
    )
