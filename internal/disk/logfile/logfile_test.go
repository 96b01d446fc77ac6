package logfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func create(t *testing.T, path string) *Log {
	t.Helper()
	l, err := Create(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestLogAppendsAndWritesThrough(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "unit.log")
	create(t, path).Printf("attempt %d", 1)
	l := create(t, path)
	s := l.Section("100% gate")
	fmt.Fprint(s, "\x1b[31mred")
	want := "attempt 1\n==> 100% gate\n\x1b[31mred"
	if got := read(t, path); got != want {
		t.Errorf("before End, log = %q", got)
	}
	if got := s.End(); got != "red" {
		t.Errorf("excerpt = %q", got)
	}
	l.Printf("exit 1\n")
	if got := read(t, path); got != want+"\nexit 1\n" {
		t.Errorf("log = %q", got)
	}
}

func TestSectionKeepsBothEnds(t *testing.T) {
	var all []byte
	for i := 0; len(all) < 3<<20; i++ {
		all = fmt.Appendf(all, "%d,", i)
	}
	cut := func(s string, head, tail int) string {
		if len(s) <= head+tail {
			return s
		}
		return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", s[:head], len(s)-head-tail, s[len(s)-tail:])
	}
	for _, size := range []int{1, excerptHead + excerptTail, excerptHead + excerptTail + 1, fileHead, fileHead + fileTail, fileHead + fileTail + 1, len(all)} {
		for _, chunk := range []int{5000, len(all)} {
			path := filepath.Join(t.TempDir(), "log")
			s := create(t, path).Section("t")
			for part := range slices.Chunk(all[:size], chunk) {
				_, _ = s.Write(part)
			}
			s.End()
			if s.End() != cut(string(all[:size]), excerptHead, excerptTail) {
				t.Errorf("%d bytes by %d: wrong excerpt", size, chunk)
			}
			if read(t, path) != "==> t\n"+cut(string(all[:size]), fileHead, fileTail)+"\n" {
				t.Errorf("%d bytes by %d: wrong file", size, chunk)
			}
			if held := len(s.tail.buf); held > 3*fileTail {
				t.Errorf("%d bytes by %d: %d bytes held", size, chunk, held)
			}
		}
	}
}

func TestSectionTakesConcurrentWrites(t *testing.T) {
	s := create(t, filepath.Join(t.TempDir(), "log")).Section("t")
	var writers sync.WaitGroup
	for range 50 {
		writers.Go(func() { fmt.Fprintln(s, "line") })
	}
	writers.Wait()
	if got := s.End(); got != strings.Repeat("line\n", 50) {
		t.Errorf("excerpt = %q", got)
	}
}

func TestCloseReportsAFailedWrite(t *testing.T) {
	l := create(t, filepath.Join(t.TempDir(), "log"))
	l.file.Close()
	s := l.Section("t")
	if _, err := fmt.Fprint(s, "kept"); err != nil || s.End() != "kept" {
		t.Errorf("the section lost its output: %v", err)
	}
	if err := l.Close(); err == nil || !strings.HasPrefix(err.Error(), "write") {
		t.Errorf("Close() = %v", err)
	}
}

func TestSecretsAreMaskedAcrossWritesAndCuts(t *testing.T) {
	const value = "QQQQ-dummy-ZZZZ"
	t.Setenv("MY_TOKEN", value)
	path := filepath.Join(t.TempDir(), "log")
	s := create(t, path).Section("$ curl " + value)
	for _, gap := range []int{excerptHead - 6, fileHead - excerptHead - 8, fileHead, fileTail - excerptTail - 8} {
		fmt.Fprint(s, strings.Repeat(".", gap), value[:7])
		fmt.Fprint(s, value[7:])
	}
	fmt.Fprint(s, strings.Repeat(".", excerptTail-7), "Q")
	for _, got := range []string{s.End(), read(t, path)} {
		if strings.Contains(got, "QQ") || strings.Contains(got, "Z") || !strings.Contains(got, ".Q") {
			t.Error("part of the secret is left, or the last byte is lost")
		}
	}
	tail := NewTail(5)
	fmt.Fprint(tail, value, "Q")
	if got := string(tail.Bytes()); got != "ked]Q" {
		t.Errorf("tail = %q", got)
	}
	coloured := NewExcerpt()
	fmt.Fprint(coloured, "QQQQ-\x1b[31mdummy\x1b[0m-ZZZZ")
	if got := coloured.End(); got != "[masked]" {
		t.Errorf("excerpt = %q", got)
	}
}
