package agent

import (
	"io"
	"os"
	"regexp"
	"sync"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
)

var sessionID = regexp.MustCompile(`^[\w-]{8,}$`)

// sessionFiles follows the files of JSON lines in which a CLI records a session.
// codex and gemini write their usage there as it accrues, and print it only at their end.
// The driver and the watchdog share it.
type sessionFiles struct {
	mu            sync.Mutex
	root, pattern string
	subagents     func(main string) []string
	handle        func(path string, line []byte)
	main          string
	files         map[string]*sessionFile
}

type sessionFile struct {
	offset int64
	lines  jsonLines
}

// follow starts on the file under root that matches pattern, which may not exist yet, and on those of its subagents.
func (s *sessionFiles) follow(root, pattern string, subagents func(main string) []string, handle func(path string, line []byte)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		s.root, s.pattern, s.subagents, s.handle, s.files = root, pattern, subagents, handle, map[string]*sessionFile{}
	}
}

// read hands on the lines that have been added since the last call.
func (s *sessionFiles) read() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.handle == nil {
		return
	}
	if s.main == "" {
		found := disk.Glob(s.root, s.pattern)
		if len(found) == 0 {
			return
		}
		s.main = found[len(found)-1]
	}
	for _, path := range append(s.subagents(s.main), s.main) {
		if s.files[path] == nil {
			s.files[path] = &sessionFile{lines: jsonLines{handle: func(line []byte) { s.handle(path, line) }}}
		}
		s.files[path].read(path)
	}
}

// close reads for the last time. No line is handed on after it has returned.
func (s *sessionFiles) close() {
	s.read()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handle = nil
}

// read leaves what it cannot read to the attempt's last word, or else to be called incomplete.
func (f *sessionFile) read(path string) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	n, _ := io.Copy(&f.lines, io.NewSectionReader(file, f.offset, 1<<62))
	f.offset += n
}

// settle takes the totals of a terminal event, unless the session's files have shown more.
func (a attempt) settle(u Usage) {
	a.session.close()
	if u.InputTokens >= a.spent.InputTokens {
		a.used(u)
	}
}
