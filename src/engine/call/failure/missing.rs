//! Tells what an error says is missing: a variable, a program, a package, a record or a definition.

use crate::engine::text::{listed, mentions, opens_with};

/// Python packages whose parts are installed one by one.
const NAMESPACE_PACKAGES: &[&str] =
    &["google", "azure", "opentelemetry", "ruamel", "zope", "jaraco", "backports", "sphinxcontrib"];
/// How compilers and interpreters say that a name has no definition.
const UNDEFINED: &[&str] = &[
    "' has no attribute", "object has no attribute", "does not have the attribute",
    "cannot import name", "is not defined", "is not a function", "is not a constructor",
    "has no exported member", "does not exist on type", "Cannot find name",
    "Cannot find module '.", "No module named", "undefined: ", "has no field or method",
    "cannot find function", "cannot find type", "no method named", "unresolved import",
    "cannot find symbol", "does not contain a definition", "undefined method",
];

/// Whether a service says that what was asked for is not there.
pub fn lacks_resource(error: &str) -> bool {
    mentions(error, &["404", "ot found", "ot Found", "o such", "not exist"])
}

/// Whether the code uses a name that nothing defines.
pub fn lacks_definition(error: &str) -> bool {
    mentions(error, UNDEFINED) && !error.contains("NoneType")
}

/// `KeyError: 'DATABASE_URL'`, as from `os.environ`.
pub fn lacks_variable(error: &str) -> bool {
    let key = error.split_once("KeyError: '").and_then(|(_, rest)| rest.split('\'').next());
    key.is_some_and(|key| key.contains('_') && !key.contains(|c: char| c.is_lowercase()))
}

/// How make, env and Node say that a program is missing: `make: gcc: no such file or directory`.
pub fn lacks_program(lower: &str) -> bool {
    lower.lines().any(|line| {
        let launcher_and_name =
            line.strip_suffix(": no such file or directory").and_then(|rest| rest.split_once(": "));
        launcher_and_name.is_some_and(|(launcher, name)| {
            opens_with(launcher, &["make", "env", "/usr/bin/env"]) && !name.contains('.')
        }) || (line.ends_with(" enoent") && line.contains("spawn "))
    })
}

/// Whether an import names a package that is not installed. A path, or a missing part of a package
/// that was found, is a mistake in the code.
pub fn lacks_package(lower: &str) -> bool {
    let name_after = |phrase| {
        let (_, rest) = lower.split_once(phrase)?;
        rest.trim_start_matches([' ', '\'', '"']).split(['\'', '"', ' ', '\n']).next()
    };
    if let Some(module) = name_after("no module named") {
        return module.split_once('.').is_none_or(|(parent, _)| listed(NAMESPACE_PACKAGES, parent));
    }
    name_after("cannot find module").is_some_and(|module| {
        let is_path =
            opens_with(module, &[".", "/", "@/", "~/", "#", "src/"]) || module.contains(":\\");
        !is_path || module.contains("node_modules")
    })
}
