package ralph

import (
	"bytes"
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A Log reads a progress log again and again. Since a run adds an entry for each story,
// it parses only what was appended, unless what came before has changed. The zero value is ready.
type Log struct {
	// reader has taken in the first size bytes, which are whole entries and hash to sum.
	reader logReader
	size   int64
	sum    uint64
	hash   maphash.Hash
	// lead stands in for them in decoding the rest.
	lead string
}

// Learnings returns what earlier iterations wrote down in the progress log at
// path: the bullets under "Codebase Patterns", and the learnings of its
// entries, oldest first. Each is one line. An absent log holds none.
func (l *Log) Learnings(path string) (patterns []string, recent []Learning, err error) {
	rest, err := l.catchUp(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	r := l.reader
	r.patterns, r.recent = slices.Clip(r.patterns), slices.Clip(r.recent)
	r.readAll(rest)
	return r.patterns, r.recent, nil
}

// catchUp takes in the new entries that are whole, and returns the text after them.
func (l *Log) catchUp(path string) (rest string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() > logHead+logTail {
		*l = Log{}
		return readLog(path)
	}
	l.hash.Reset()
	if _, err := io.CopyN(&l.hash, file, l.size); err != nil || l.hash.Sum64() != l.sum {
		*l = Log{}
	}
	added, err := io.ReadAll(io.NewSectionReader(file, l.size, logHead+logTail))
	if err != nil {
		return "", err
	}
	// In UTF-16, the entries that we append are not lines.
	isUTF16 := l.size == 0 && (bytes.HasPrefix(added, []byte("\xff\xfe")) || bytes.HasPrefix(added, []byte("\xfe\xff")))
	if at := bytes.LastIndex(added, []byte(entryEnd)); at >= 0 && !isUTF16 {
		whole := added[:at+len(entryEnd)]
		l.reader.readAll(l.decode(whole))
		if l.size == 0 {
			if l.lead = "\n"; bytes.HasPrefix(whole, []byte("\uFEFF")) {
				l.lead = "\uFEFF\n"
			}
		}
		_, _ = l.hash.Write(whole) // it never fails
		l.size, l.sum, added = l.size+int64(len(whole)), l.hash.Sum64(), added[len(whole):]
	}
	return l.decode(added), nil
}

func (l *Log) decode(part []byte) string { return text.Decode(append([]byte(l.lead), part...)) }
