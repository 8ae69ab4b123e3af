//! Tells what an error says is missing: a variable, a program, a package, a record or a definition.

use crate::engine::text::{listed, mentions, opens_with};

/// Python packages whose parts are installed one by one.
const NAMESPACE_PACKAGES: &[&str] =
    &["google", "azure", "opentelemetry", "ruamel", "zope", "jaraco", "backports", "sphinxcontrib"];
/// Shorter names are one letter away from too many others.
const LEAST_NAME_BYTES: usize = 4;
const INSTALLED_CODE: &[&str] = &["-packages", "/lib/python", "\\Lib\\"];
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

/// Whether the module that Python cannot find is one slip away from the name of a file or folder
/// of the project, as the paths in the output show them.
pub fn is_misspelt_import(error: &str, output: &str) -> bool {
    let Some((_, rest)) = error.split_once("No module named '") else { return false };
    let module = rest.split(['\'', '.']).next().unwrap_or_default();
    let own_paths = output
        .split([' ', '\n', '"'])
        .filter(|word| !mentions(word, INSTALLED_CODE))
        .filter_map(|word| Some(word.split_once(".py")?.0));
    let mut names = own_paths.flat_map(|path| path.split(['/', '\\']));
    module.len() >= LEAST_NAME_BYTES
        && names.any(|name| {
            let tested = name.trim_start_matches("test_").trim_end_matches("_test");
            is_one_slip_apart(module.as_bytes(), tested.as_bytes())
        })
}

/// One letter added, dropped or changed, or two swapped.
fn is_one_slip_apart(a: &[u8], b: &[u8]) -> bool {
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[start..], &b[start..]);
    let end = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    match (&a[..a.len() - end], &b[..b.len() - end]) {
        ([_], [] | [_]) | ([], [_]) => true,
        ([first, second], swapped) => swapped == [*second, *first],
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Class, ErrorAt, Failure};

    #[test]
    fn a_misspelt_import_of_the_project_is_no_fault_of_the_environment() {
        for (file, module, class) in [
            ("/srv/shop/main.py", "shpo", Class::DeadEnd),
            ("/srv/app/tests/test_cart.py", "carts", Class::DeadEnd),
            ("C:\\app\\billing\\run.py", "biling", Class::DeadEnd),
            ("/srv/shop/main.py", "yaml", Class::Environment),
            ("/srv/shop/main.py", "shop", Class::Environment),
            ("/srv/.venv/site-packages/attr/a.py", "attrs", Class::Environment),
        ] {
            let output = format!(
                "Traceback (most recent call last):\n  File \"{file}\", line 1, in <module>\n\
                 ModuleNotFoundError: No module named '{module}'"
            );
            assert_eq!(Failure::stated(&output, "", ErrorAt::End).class, class, "{module}");
        }
    }
}
