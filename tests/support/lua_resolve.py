"""Runs a menu script in a real Lua 5.1, within the limits of the free Resolve 21.1."""

import fake_resolve as fake

# That edition has no io, require, package, ffi, os.execute, bmd.readdir or bmd.writefile. We do
# without more than that.
SANDBOX = b"""
function(source, injected, print)
    local allowed = { print = print, string = string, table = table, math = math, pairs = pairs }
    for name, value in pairs(injected) do allowed[name] = value end
    setfenv(assert(loadstring(source)), allowed)()
end
"""
# Resolve's objects are called with a colon, and its constants are fields.
PROXY = b"""
function(object, get, call)
    return setmetatable({ object = object }, { __index = function(_, name)
        return get(object, name) or function(self, ...) return call(self.object, name, ...) end
    end })
end
"""


def run_lua(lua, script, state, *quirks):
    """Runs a script against the stand-in, changes `state`, and returns what the Console shows."""
    fake.STATE.clear()
    fake.STATE.update(state, quirks=quirks, calls=[])
    runtime, console = lua.LuaRuntime(encoding=None, register_eval=False), []

    def to_lua(value):
        if isinstance(value, fake.Proxy):
            return runtime.eval(PROXY)(value, constant, call)
        return value.encode() if isinstance(value, str) else value

    def to_python(value):
        if lua.lua_type(value) == "table":
            fields = {key.decode(): to_python(item) for key, item in value.items()}
            return fields.get("object", fields)
        return value.decode() if isinstance(value, bytes) else value

    def constant(proxy, name):
        return getattr(proxy, name.decode()) if name.isupper() else None

    def call(proxy, name, *arguments):
        return to_lua(getattr(proxy, name.decode())(*map(to_python, arguments)))

    injected = {b"resolve": to_lua(fake.Resolve())}
    if "injects no resolve" in quirks:
        scriptapp = {b"scriptapp": lambda name: to_lua(fake.Application().scriptapp(name.decode()))}
        injected = {b"bmd": runtime.table_from(scriptapp)}
    runtime.eval(SANDBOX)(script.read_bytes(), runtime.table_from(injected), console.append)
    assert not fake.STATE.get("dialog")
    return b"\n".join(console).decode()
