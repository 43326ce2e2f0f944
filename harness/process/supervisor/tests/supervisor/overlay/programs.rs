//! What ordinary programs do, and see.

use std::fs;

use shakedown_faults::Effect;

use super::user::UsersFolder;
use crate::case::{Case, Inspect, as_each_user};

#[test]
fn later_jobs_see_the_changes_and_another_overlay_does_not() {
    as_each_user(|case| {
        let folder = UsersFolder::new(case, "echo old >kept; echo old >removed");
        folder.output_of(case, "cd $U; echo new >>kept; rm removed; echo new >made");
        let look = "cd $U; ls; cat kept";
        assert_eq!(folder.output_of(case, look), "kept\nmade\nold\nnew\n");

        let overlay = case.job.overlay.as_mut().unwrap();
        let made = overlay.stored(&folder.path.join("made")).unwrap();
        assert_eq!(fs::read_to_string(made).unwrap(), "new\n");
        assert_eq!(overlay.stored(&folder.path.join("removed")), None);
        assert_eq!(overlay.hidden(), [folder.path.join("removed")]);
        overlay.upper.set_file_name("another");
        assert_eq!(folder.output_of(case, look), "kept\nremoved\nold\n");
    });
}

#[test]
fn a_writable_path_is_really_changed_and_its_neighbours_are_not() {
    as_each_user(|case| {
        let folder = UsersFolder::new(case, "echo old | tee log other");
        let writable = ["log", "new/results"].map(|name| folder.path.join(name));
        case.job.overlay.as_mut().unwrap().writable = writable.into();
        case.sh("cd $U; echo new | tee -a log other; mkdir -p new/results; cp other new/results");
        let read = |name| fs::read_to_string(folder.path.join(name)).unwrap();
        assert_eq!(
            ["log", "other", "new/results/other"].map(read),
            ["old\nnew\n", "old\n", "old\nnew\n"]
        );
    });
}

#[test]
fn what_a_run_has_built_starts_under_its_own_name() {
    as_each_user(|case| {
        let script = "printf '#!%s/bin/sh -e\\necho $0 $1 $-' $PWD >old; chmod +x old";
        let folder = UsersFolder::new(case, script);
        let script = "cd $U; mkdir bin; cp /bin/sh /bin/readlink bin; ./old one
            printf '#!/bin/sh\\necho $0 $1' >bin/new; chmod +x bin/new; bin/new two
            cd bin; ./readlink /proc/self/exe /proc/self/cwd; /bin/pwd; ../old three";
        assert_eq!(
            folder.output_of(case, script),
            "./old one e\nbin/new two\n$U/bin/readlink\n$U/bin\n$U/bin\n../old three e\n"
        );
    });
}

#[test]
fn make_and_a_compiler_work_in_the_users_folder() {
    as_each_user(|case| {
        let script = "echo 'int main() { return 0; }' >app.c; echo stale >app; touch -d @1 app";
        let folder = UsersFolder::new(case, script);
        let script = "cd $U; unset TMPDIR; make app; ./app; make -q app";
        assert!(folder.output_of(case, script).contains("app.c"));
    });
}

#[test]
fn a_large_folder_is_listed_once_while_it_is_emptied() {
    as_each_user(|case| {
        let folder = UsersFolder::new(case, "mkdir d; cd d; seq -f old%0100g 700 | xargs touch");
        let script = "cd $U/d; seq -f new%0100g 700 | xargs touch; touch old*1; rm old*2
            ls | wc -l; ls | uniq -d; cd ..; find d -delete; ls";
        assert_eq!(folder.output_of(case, script), "1330\n");
    });
}

#[test]
fn rarely_used_calls_are_redirected_to_the_copy() {
    as_each_user(|case| {
        let folder = UsersFolder::new(case, "echo a >a; echo b >b; mkfifo pipe");
        let script = r#"cd $U; echo heard >pipe & cat pipe; /usr/bin/python3 -I - <<'END'
import ctypes, os, socket
call = ctypes.CDLL(None, use_errno=True).syscall
exchange, openat2, getdents, here = 316, 437, 78, -100
call(exchange, here, b"a", here, b"b", 2)
os.write(call(openat2, here, b"b", (ctypes.c_long * 3)(os.O_WRONLY | os.O_APPEND), 24), b"more\n")
beneath = (ctypes.c_long * 3)(os.O_WRONLY, 0, 8)
assert call(openat2, here, b"b", beneath, 24) == -1 and ctypes.get_errno() == 38
nameless = os.open(".", os.O_TMPFILE | os.O_WRONLY)
os.write(nameless, b"named\n")
os.link(f"/proc/self/fd/{nameless}", "c", src_dir_fd=nameless)
entries = ctypes.create_string_buffer(999)
top, listed = os.open(".", os.O_RDONLY), b""
while (length := call(getdents, top, entries, 999)) > 0:
    listed += entries.raw[:length]
assert b"\0pipe\0" in listed and b"\0c\0" in listed
os.mkdir("x" * 100)
os.chdir("x" * 100)
server = socket.socket(socket.AF_UNIX)
server.bind("socket")
server.listen()
socket.socket(socket.AF_UNIX).connect("socket")
END
cat a b c"#;
        assert_eq!(folder.output_of(case, script), "heard\nb\na\nmore\nnamed\n");
    });
}

#[test]
fn a_crash_leaves_no_core_file() {
    let mut case = Case::new();
    let folder = UsersFolder::new(&mut case, "echo precious >core");
    let script = "cd $U; ulimit -c $(ulimit -Hc); $OLDPWD/do segv";
    let evidence = folder.survives(&mut case, script);
    assert!(evidence.named("do").crash.is_some());
}

#[test]
fn faults_strike_by_the_programs_own_path() {
    as_each_user(|case| {
        let folder = UsersFolder::new(case, "seq 1000 >old");
        folder.output_of(case, "mkdir $U/made; echo new >$U/made/file");
        let (path, errno) = (folder.path.clone(), libc::ENOSPC);
        let full = Effect::LimitSpace {
            path: path.clone(),
            free: 0,
            errno,
        };
        let read_only = Effect::ReadOnly { path: path.clone() };
        for (effect, script, file) in [
            // The original stays, so to replace it frees no room.
            (full, "echo short >$U/old", "old"),
            (read_only, "cd $U/made; : >file", "made/file"),
            (Effect::HidePath { path }, "cat $U/made/file", "made/file"),
        ] {
            let evidence = folder.survives(case.fault(effect), script);
            let hit = evidence.faults[0].first_hit.as_ref().expect(script);
            assert_eq!(hit.object, folder.path.join(file).to_str().unwrap());
            assert_ne!(evidence.end, Default::default(), "{script}");
        }
    });
}

#[test]
fn ranks_share_memory_and_an_older_segment_is_safe() {
    let mut case = Case::new();
    let folder = UsersFolder::new(&mut case, "");
    let older = tempfile::NamedTempFile::new_in("/dev/shm").unwrap();
    fs::write(&older, "precious").unwrap();
    case.build("mpicc", "ranks.c", &["-g"]);
    let script = format!(
        "cd $U; mpiexec --oversubscribe -n 2 --mca btl self,vader $OLDPWD/ranks well
         echo new | tee {0} {0}.new; stat -fc %T {0}.new",
        older.path().display()
    );
    assert_eq!(folder.output_of(&mut case, &script), "new\ntmpfs\n");
    assert_eq!(fs::read_to_string(&older).unwrap(), "precious");
    assert!(!fs::exists(format!("{}.new", older.path().display())).unwrap());
}

#[test]
fn a_copy_allows_no_more_than_its_original() {
    as_each_user(|case| {
        let folder = UsersFolder::new(case, "");
        // These are the test's, and so somebody else's where it can run as another user.
        let script = "mkdir -p shut/open sticky; touch shut/file sticky/file
            chmod 555 shut; chmod 777 shut/open; chmod 1777 sticky";
        let mut fill = testkit::command("sh");
        testkit::succeed(fill.args(["-ec", script]).current_dir(&folder.path));
        let script = format!(
            "cd {}; touch shut/open/new sticky/new
            for change in 'touch shut/new' 'touch shut/file' 'rm -f sticky/file' 'mv shut/file .' \\
                'chmod 770 sticky' 'test -w shut' 'stat -c %a shut sticky'; do
                $change 2>&1 || echo refused
            done",
            folder.path.display()
        );
        assert_eq!(folder.output_of(case, &script), case.bare(&script));
        testkit::succeed(
            testkit::command("chmod")
                .arg("-R")
                .arg("u+w")
                .arg(&folder.path),
        );
    });
}
