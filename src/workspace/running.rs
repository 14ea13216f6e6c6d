//! A git that has been started, and whose answer is waited for no longer than a deadline allows.

use std::io::{self, ErrorKind, Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use super::{Known, Unknown};
use crate::plumbing::system::Pipe;

pub(super) struct RunningGit {
    process: Process,
    output: Pipe,
    warnings: Pipe,
}

pub(super) struct Answer {
    pub code: Option<i32>,
    pub output: Vec<u8>,
    pub warnings: Vec<u8>,
}

/// Ends git when dropped, as happens if its answer was too slow or not needed after all.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Reads a pipe, and remembers whether the time has run out.
struct Reader {
    pipe: Pipe,
    until: Instant,
    is_late: bool,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.pipe.read_before(buffer, self.until);
        self.is_late |= read.as_ref().is_err_and(|error| error.kind() == ErrorKind::TimedOut);
        read
    }
}

/// Lets `read` have what comes through a pipe, and closes it.
fn read_pipe<T>(pipe: Pipe, until: Instant, read: impl FnOnce(&mut dyn Read) -> T) -> Known<T> {
    let mut reader = Reader { pipe, until, is_late: false };
    let read = read(&mut reader);
    if reader.is_late { Err(Unknown::TooSlow) } else { Ok(read) }
}

fn all_in(pipe: Pipe, until: Instant) -> Known<Vec<u8>> {
    let mut bytes = Vec::new();
    read_pipe(pipe, until, |it| it.read_to_end(&mut bytes))?.map_err(|_| Unknown::GitFailed)?;
    Ok(bytes)
}

impl RunningGit {
    /// Only for commands that read all of their `input` before they print much.
    pub fn start(mut git: Command, input: &str) -> io::Result<Self> {
        let (output, stdout) = io::pipe()?;
        let (warnings, stderr) = io::pipe()?;
        let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
        let mut process = Process(git.stdin(stdin).stdout(stdout).stderr(stderr).spawn()?);
        // A git that has failed takes no input, and its exit code says so.
        let _ = process.0.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
        Ok(Self { process, output: Pipe::new(output)?, warnings: Pipe::new(warnings)? })
    }

    pub fn answer(mut self, until: Instant) -> Known<Answer> {
        let output = all_in(self.output, until)?;
        let warnings = all_in(self.warnings, until)?;
        let code = self.process.0.wait().ok().and_then(|status| status.code());
        Ok(Answer { code, output, warnings })
    }

    /// Lets `read` have the output as it comes, however large it is.
    pub fn stream<T>(mut self, until: Instant, read: impl FnOnce(&mut dyn Read) -> T) -> Known<T> {
        let read = read_pipe(self.output, until, read)?;
        // The warnings end when git does.
        all_in(self.warnings, until)?;
        let has_succeeded = self.process.0.wait().is_ok_and(|status| status.success());
        has_succeeded.then_some(read).ok_or(Unknown::GitFailed)
    }
}

#[cfg(unix)]
#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::plumbing::system::shell;

    fn start(code: &str) -> RunningGit {
        RunningGit::start(shell(code), "").unwrap()
    }

    fn after(milliseconds: u64) -> Instant {
        Instant::now() + Duration::from_millis(milliseconds)
    }

    #[test]
    fn an_answer_longer_than_a_pipe_holds_arrives_whole() {
        let answer = start("head -c 300000 /dev/zero; echo oh >&2; exit 3").answer(after(600_000)).unwrap();
        assert_eq!((answer.output.len(), answer.warnings, answer.code), (300_000, b"oh\n".into(), Some(3)));
    }

    #[test]
    fn an_answer_that_was_ready_in_time_is_still_read_after_the_deadline() {
        let mut git = start("echo ready");
        assert_eq!(git.warnings.read_before(&mut [0], after(600_000)).unwrap(), 0);
        git.process.0.wait().unwrap();
        assert_eq!(git.answer(after(0)).unwrap().output, b"ready\n");
    }

    #[test]
    fn neither_silence_nor_endless_output_outlasts_the_deadline() {
        for code in ["echo half; exec sleep 600", "exec cat /dev/zero"] {
            let read = start(code).stream(after(50), |it| io::copy(it, &mut io::sink()).is_ok());
            assert_eq!(read, Err(Unknown::TooSlow), "{code}");
        }
    }
}
