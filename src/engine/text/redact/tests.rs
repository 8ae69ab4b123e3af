use proptest::prelude::*;

use super::*;

#[test]
fn names_are_kept_and_values_go() {
    for (text, expected) in [
        ("DB_PASS=hunter2 npm test", "DB_PASS=[redacted] npm test"),
        ("deploy --api-key abc --dry-run", "deploy --api-key [redacted] --dry-run"),
        (r#"{"clientSecret": "a b", "n": 1}"#, r#"{"clientSecret": "[redacted]", "n": 1}"#),
        ("curl -H 'Authorization: Basic dTpw' x", "curl -H 'Authorization: [redacted]' x"),
        ("curl -u me:pw https://x", "curl -u me:[redacted] https://x"),
        ("postgres://me:p@ss@db/x", "postgres://me:[redacted]@db/x"),
        ("my password is hunter2, ok", "my password is [redacted] ok"),
        ("config set auth_token a1b2c3d4e5f6g7h8", "config set auth_token [redacted]"),
        ("mysql -uroot -pabc!d db", "mysql -uroot -p[redacted] db"),
        (
            "a -----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY----- b",
            "a [redacted] b",
        ),
    ] {
        assert_eq!(redact(text), expected);
    }
}

#[test]
fn a_secret_that_is_being_stored_or_typed_goes() {
    for text in [
        "twine upload -u __token__ -p S dist/*",
        "gh secret set DB_PASSWORD --body S",
        "gh secret set X -b S",
        "cargo login S",
        "vault login S",
        "setx API_KEY S",
        "set -x API_KEY S",
        "dotnet nuget push a.nupkg -k S",
        "echo S | vercel env add API_KEY",
        "aws ssm put-parameter --name /db/password --value S",
        "htpasswd -b users ann S",
        "rabbitmqctl add_user bob S",
        "mvn -Dsonar.login=S",
        "npm config set //x/:_authToken S",
        r#"{"element":"Password field","ref":"e5","text":"S"}"#,
    ] {
        let around = |secret: &str| {
            let at = text.rfind('S').unwrap();
            format!("{}{secret}{}", &text[..at], &text[at + 1..])
        };
        assert_eq!(redact(&around("w4rmButter91")), around(REDACTED));
    }
    assert_eq!(redact("sqlplus app/w4rmButter91@db"), "sqlplus app/[redacted]");
}

#[test]
fn a_user_that_does_not_read_as_a_name_is_a_token() {
    for account in [
        "9f8e7d6c5b4a39281706f5e4d3c2b1a09f8e7d6c:x-oauth-basic",
        "9f8e7d6c5b4a39281706f5e4d3c2b1a09f8e7d6c:",
        "9f8e7d6c5b4a3928:X",
        "Zq7xK2mPw9Lr",
        "Zq7xK2mPw9Lr:$EMPTY",
        "wKdmRtQzLpVb",
        "qwhzkvmtrplsdnbcxg:x",
        "3f2a9c1e-77b0-4d5e-9a41-0c6f1b2d8e73",
        "7731904452:x",
        "sesame:x-oauth-basic",
    ] {
        for (before, after) in [("git clone https://", "@example.com/a"), ("git+ssh://", "@h:22")] {
            let redacted = redact(&format!("{before}{account}{after}")).into_owned();
            assert_eq!(redacted, format!("{before}{REDACTED}{after}"), "{account}");
        }
    }
}

#[test]
fn a_user_that_reads_as_a_name_stays() {
    for user in [
        "git", "alice", "ec2-user", "JohnDoe1987", "first.last", "x-access-token", "__token__",
        "k8s", "ann%40example.com", "ADMINISTRATOR", "$GITHUB_TOKEN", "${CI_JOB_TOKEN}",
    ] {
        let bare = format!("https://{user}@example.com/a");
        assert_eq!(redact(&bare), bare);
        let with_password = format!("https://{user}:hunter2@example.com");
        let redacted = redact(&with_password);
        assert!(redacted.starts_with(&format!("https://{user}:{REDACTED}")), "{redacted}");
    }
}

#[test]
fn a_token_in_the_place_of_a_user_goes_too() {
    let token = format!("ghp_{}", "Zq7".repeat(12));
    assert_eq!(
        redact(&format!("https://{token}:x-oauth-basic@example.com")),
        "https://[redacted]@example.com"
    );
    assert_eq!(redact(&format!("curl -u {token}:x example.com")), "curl -u [redacted] example.com");
}

#[test]
fn ordinary_text_survives() {
    for text in [
        "git show 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "src/auth/token.rs:12:5: invalid token: expired",
        "tests/test_password.py::test_token - AssertionError",
        "npm_config_cache_folder=/x max_tokens=100 mkdir -p task-management-service",
        "docker run -u 1000:1000 -p 80:80 ssh://git@example.com/x",
        "Pass: False",
        "Access denied (using password: YES)",
        "the token is expired, unexpected token TS1005, grep token src/v2/long_file_name.rs",
        "ASIA_PACIFIC_REGION=1",
    ] {
        assert_eq!(redact(text), text);
    }
}

/// `@@` stands for the secret, which is all that may go.
const SECRET_FORMS: &[&str] = &[
    "curl -su admin:@@ https://example.com",
    "curl -uadmin:@@ https://example.com",
    "curl -H 'Accept: a; b' 'https://example.com?a&b' \\\n  -fsSLu 'admin:@@'",
    "curl --proxy-user=me:@@ example.com",
    "curl -H 'X-Auth-Key: @@' https://example.com",
    "curl -H 'Ocp-Apim-Subscription-Key: @@' https://example.com",
    "http -a me:@@ example.com",
    "PASS=@@ ./login.sh",
    "db_password_prod=@@ ./x",
    "PASSWORD2=@@ ./x",
    "stripe_key=@@ ./x",
    "SSHPASS=@@ sshpass -e ssh host",
    "dotnet run --conn 'Server=db;Uid=sa;Pwd=@@;'",
    "python -c \"os.environ['API_KEY']='@@'\"",
    "monkeypatch.setenv(\"API_KEY\", \"@@\")",
    "source.setPassword(\"@@\");",
    "password: str = \"@@\"",
    "auth: { user: 'me', pass: '@@' }",
    "{\"auths\": {\"example.com\": {\"auth\": \"@@\"}}}",
    "<server><password>@@</password></server>",
    "- name: DB_PASSWORD\n  value: @@",
    "{\"name\": \"API_TOKEN\", \"value\": \"@@\"}",
    "psql -c \"ALTER USER app WITH PASSWORD '@@'\"",
    "CREATE USER app IDENTIFIED WITH mysql_native_password BY '@@';",
    "migrate -database 'app:@@@tcp(db:3306)/shop' up",
    "redis://:@@@cache:6379/0",
    "sqlcmd -Q \"select 1; go\" -U sa -P @@",
    "/usr/bin/mysqldump -uroot -p'@@' shop",
    "docker exec test mysql -p@@ shop",
    "sshpass -p @@ ssh -p 22 host",
    "az login -u me -p @@",
    "redis-cli -h cache -a @@ ping",
    "ldapsearch -D cn=admin -w @@",
    "unzip -P @@ backup.zip",
    "smbclient //host/share -U me%@@",
    "keytool -list -storepass @@",
    "openssl rsa -passin pass:@@ -in key.pem",
    "echo @@ | docker login -u me --password-stdin",
    "echo -n '@@' | sudo -S true",
    "printf '%s' \"@@\" | gh auth login --with-token",
    "sudo -S true <<< '@@'",
    "machine example.com login me password @@",
    "Command '['deploy', '--password', '@@']' returned non-zero exit status 1.",
    "Command '['mysql', '-p@@', 'shop']' returned non-zero exit status 1.",
    "failed to run \"deploy\" \"--token\" \"@@\"",
    "Error: invalid API key: @@",
    "Incorrect API key provided: @@",
];

#[test]
fn a_secret_goes_and_what_surrounds_it_stays() {
    for form in SECRET_FORMS {
        let expected = form.replacen("@@", REDACTED, 1);
        assert_eq!(redact(&form.replacen("@@", "Zq7xK2mPw9Lr", 1)), expected);
        assert_eq!(redact(&expected), expected, "a second pass changes nothing");
    }
}

#[test]
fn a_secret_goes_whole_whatever_it_is_made_of() {
    let long = "Zq7".repeat(500);
    for (form, secret) in [
        ("psql postgres://app:@@@db/shop", "Zq7/x9"),
        ("pip install -i https://aws:@@@example.com/simple", &long),
        ("API_TOKEN=@@ make", &long),
        ("curl --cookie '@@' example.com", "theme=dark; id=Zq7"),
        ("curl -u @@ example.com", "Zq7xK2mPw9Lr:"),
        ("password: @@", "letmein"),
        ("PASSWORD='@@' make", "$ecret is wrong"),
        ("docker login -p @@", "letmein"),
    ] {
        assert_eq!(redact(&form.replacen("@@", secret, 1)), form.replacen("@@", REDACTED, 1));
    }
}

#[test]
fn a_key_goes_with_either_end_cut_off_and_the_error_after_it_stays() {
    let marker = |end: &str| format!("-----{end} {} KEY-----", "OPENSSH PRIVATE");
    let line = "Zq7+".repeat(16);
    for key in [
        format!("{}\n{line}\n{line}", marker("BEGIN")),
        format!("{}\n     2\t{line}\n     3\t{line}", marker("BEGIN")),
        format!("{line}\nZq7=\n{}", marker("END")),
    ] {
        assert_eq!(redact(&format!("{key}\nError: no disk")), "[redacted]\nError: no disk");
    }
}

#[test]
fn commands_and_messages_that_only_speak_of_secrets_survive() {
    for text in [
        "cargo test login -p auth",
        "pytest tests/test_login.py -p no:warnings",
        "pytest -k login -p no:cacheprovider",
        "go test ./mysql -p 1",
        "docker run --name mongo -p 27017:27017 mongo",
        "mysql -u root -p shop",
        "mysql -e 'select 1' && mkdir -p build2/out",
        "curl -sb cookies.txt example.com; docker run -u 1000:1000 app",
        "openssl req -key server.pem -keyout out.pem",
        "psql --no-password shop",
        "API_TOKEN=$CI_TOKEN DB_PASSWORD=\"${DB_PASSWORD}\" pytest",
        "API_TOKEN= pytest",
        "PASSWORD_FILE=/run/secrets/db TOKEN_LIMIT=4096 SORT_KEY=name PWD=/home/me make",
        "curl -H \"Authorization: Bearer $TOKEN\" -u me:$PASSWORD example.com",
        "echo $TOKEN | docker login --password-stdin",
        "echo done | tee log; sudo -S true",
        "postgres://app:${DB_PASSWORD}@db/shop",
        "GET http://localhost:5173/@vite/client",
        "1Password: failed",
        "./x.sh: line 3: DB_PASSWORD: unbound variable",
        "DB_PASSWORD: parameter null or not set",
        "password: Field required",
        "Authorization: missing header",
        "error: --token is required",
        "error: unexpected argument '--password' found",
        "usage: deploy [--api-key API_KEY] --token <TOKEN>",
        "TestResetPassword: a_test.go:4: got 1, want 2",
        "test_change_password: assertion failed",
        "--- PASS: TestLogin2 (0.01s)",
        "pass=12 fail=0",
        "log(ok ? 'PASS' : 'FAIL', 'token:', token, 'session_id=4f1c2b9a')",
        "secret_ref='orders-db-1' seen: dict[int, Credential] = {}",
        "token = next(tokens)",
        "connect(password=None, token=self.token)",
        "def login(password: str, token: Optional[str]):",
        "token_type=bearer sort_key=created_at",
        "KeyError: 'API_KEY'",
        "missing: ['API_KEY', 'S3_BUCKET']",
        "expected -----BEGIN PRIVATE KEY----- at the start of the file",
        "Unexpected token: '}'",
        "Invalid token: ExpiredSignatureError",
        "secret: projects/a/secrets/b not found",
        "login failed for user42x; cargo login && cargo test v2_parser",
        "import secret_internationalization",
    ] {
        assert_eq!(redact(text), text);
    }
}

/// Where the time is quadratic, each of these takes many minutes.
#[test]
fn a_long_run_of_near_misses_is_read_to_its_end() {
    let token = format!("ghp_{}", "Zq7".repeat(12));
    for piece in ["sk-", "a://b:c/", "token:is:", "a:", "echo ", "-----BEGIN PRIVATE KEY-----"] {
        let text = format!("{} {token}", piece.repeat(200_000 / piece.len()));
        assert!(redact(&text).ends_with(REDACTED), "{piece}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_token_goes_wherever_it_stands(
        before in "\\PC{0,40}",
        body in "[A-Za-z0-9]{36}",
        after in "\\PC{0,40}",
    ) {
        let text = format!("{before} ghp_{body} {after}");
        prop_assert!(!redact(&text).contains(&body));
    }

    #[test]
    fn text_without_a_redaction_is_unchanged(
        text in "([-a-z:=@/'\"\\\\ é]|token|-p|://|-----BEGIN ){0,30}",
    ) {
        let redacted = redact(&text);
        prop_assert!(redacted == text || redacted.contains(REDACTED));
    }

    #[test]
    fn no_mix_of_the_forms_hides_a_token(
        pieces in prop::collection::vec((prop::sample::select(SECRET_FORMS), 0..70_usize), 0..6),
    ) {
        let cut = |(form, at): &(&str, usize)| form.get(..*at).unwrap_or(form).replace("@@", "é");
        let text: String = pieces.iter().map(cut).collect();
        let body = "Zq7".repeat(12);
        let mixed = format!("{text} ghp_{body} {text}");
        prop_assert!(!redact(&mixed).contains(&body));
    }
}
