package finding

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// skip takes the lines that a document of so many bytes covers.
func (s *scanner) skip(size int64) {
	s.at += strings.Count(s.output[s.offset:][:size], "\n")
}

// unreadable takes the rest of the output, in which a document began and did not end.
func (s *scanner) unreadable(format string, err error) bool {
	s.at = len(s.lines) - 1
	return s.stop(fmt.Sprintf("its %s cannot be read (%v); nothing else may be printed in the middle of it", format, err))
}

// ahead is the start of what is left, from the line on offer.
func (s *scanner) ahead() string { return s.output[s.offset:min(len(s.output), s.offset+1000)] }

type junitSuite struct {
	Name   string       `xml:"name,attr"`
	File   string       `xml:"file,attr"`
	Suites []junitSuite `xml:"testsuite"`
	Cases  []struct {
		Name     string         `xml:"name,attr"`
		Class    string         `xml:"classname,attr"`
		File     string         `xml:"file,attr"`
		Line     string         `xml:"line,attr"`
		Failures []junitFailure `xml:"failure"`
		Errors   []junitFailure `xml:"error"`
		Skipped  *struct{}      `xml:"skipped"`
	} `xml:"testcase"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (s *scanner) junit() bool {
	line := s.line()
	if !strings.HasPrefix(line, "<testsuite") && (!strings.HasPrefix(line, "<?xml") || !strings.Contains(s.ahead(), "<testsuite")) {
		return false
	}
	d := xml.NewDecoder(strings.NewReader(s.output[s.offset:]))
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // it is UTF-8 by now
	// Files that `cat` joined may share a line.
	for more := true; more; {
		var root junitSuite
		if err := d.Decode(&root); err != nil {
			return s.unreadable("JUnit XML", err)
		}
		s.junitSuite(root)
		rest := s.output[s.offset:][d.InputOffset():]
		more = strings.HasPrefix(rest, "<?xml") || strings.HasPrefix(rest, "<testsuite")
	}
	s.skip(d.InputOffset())
	return true
}

func (s *scanner) junitSuite(suite junitSuite) {
	for _, inner := range suite.Suites {
		s.junitSuite(inner)
	}
	ran := 0
	for _, c := range suite.Cases {
		// Ruff and ESLint give each finding as a test, named after its rule.
		rule, lint := strings.CutPrefix(c.Name, "org.ruff.")
		if !lint {
			rule, lint = strings.CutPrefix(c.Name, "org.eslint.")
		}
		if c.Skipped == nil && !lint {
			ran++
		}
		failures := append(c.Failures, c.Errors...)
		if len(failures) == 0 || c.Skipped != nil {
			continue
		}
		body := strings.TrimSpace(text.Clean(failures[0].Text))
		f := &finding{Finding: Finding{File: cmp.Or(c.File, suite.File), Line: number(c.Line), Test: text.Line(c.Name)}}
		f.Message, _, _ = strings.Cut(cmp.Or(text.Clean(failures[0].Message), body), "\n")
		switch {
		case f.File != "":
		case lint, c.Class == suite.Name && strings.Contains(c.Class, "/"):
			f.File = suite.Name
		default:
			f.Rule, f.paths, f.class = text.Line(cmp.Or(c.Class, suite.Name)), classFiles(cmp.Or(c.Class, c.Name)), true
		}
		if f.File = text.Clean(f.File); lint {
			f.Rule, f.Test = rule, ""
		}
		f.Kind = general(f.Message)
		f.lines = append([]string{text.Line(cmp.Or(f.File, f.Rule) + ": " + c.Name + ": " + cmp.Or(f.Message, "failed"))}, strings.Split(text.Indent(body, "    "), "\n")...)
		f.unlessFile()
		s.add(f)
	}
	if ran > 0 {
		s.sumUp("", ran, 0)
	}
}

// dropClass names a test by the file that its class was found in, so that it can follow a rename.
func (f *finding) dropClass() {
	if class := f.Rule[strings.LastIndexByte(f.Rule, '.')+1:]; class != "" && !strings.Contains(f.File, class) {
		f.Test = class + "::" + f.Test
	}
	f.Rule = ""
}

// classFiles are the files that may hold a class such as tests.test_cart.TestCart.
func classFiles(class string) []string {
	name, _, _ := strings.Cut(strings.ReplaceAll(class, ".", "/"), "$")
	return []string{class, name + ".py", path.Dir(name) + ".py", name + ".java", name + ".kt"}
}

type sarifRun struct {
	Invocations []struct{ ExecutionSuccessful *bool }
	Tool        struct {
		Driver struct {
			Rules []struct {
				ID                   string
				DefaultConfiguration struct{ Level string }
			}
		}
	}
	Results []struct {
		RuleID, Level, Kind string
		Message             struct{ Text string }
		Suppressions        []struct{ Status string }
		Locations           []struct {
			PhysicalLocation struct {
				ArtifactLocation struct{ URI string }
				Region           struct{ StartLine int }
			}
		}
	}
}

func (s *scanner) sarif() bool {
	if !strings.HasPrefix(s.line(), "{") || !strings.Contains(s.ahead(), `"runs"`) {
		return false
	}
	// A log's line of JSON that precedes the document is a value of its own, without runs.
	d := json.NewDecoder(strings.NewReader(s.output[s.offset:]))
	var log struct{ Runs []sarifRun }
	if err := d.Decode(&log); err != nil {
		if ahead := s.ahead(); !strings.Contains(ahead, "sarif") && !strings.Contains(ahead, `"2.1.0"`) && !strings.Contains(ahead, `"results"`) {
			return false
		}
		return s.unreadable("SARIF", err)
	}
	for _, run := range log.Runs {
		s.sarifRun(run)
	}
	s.skip(d.InputOffset())
	return true
}

func (s *scanner) sarifRun(run sarifRun) {
	for _, i := range run.Invocations {
		if i.ExecutionSuccessful != nil && !*i.ExecutionSuccessful {
			s.stop("its SARIF says that the tool did not finish")
		}
	}
	levels := map[string]string{}
	for _, rule := range run.Tool.Driver.Rules {
		levels[rule.ID] = rule.DefaultConfiguration.Level
	}
	for _, r := range run.Results {
		if cmp.Or(r.Kind, "fail") != "fail" || len(r.Suppressions) > 0 && cmp.Or(r.Suppressions[0].Status, "accepted") == "accepted" {
			continue
		}
		f := &finding{Finding: Finding{Rule: text.Line(r.RuleID), Message: text.Line(r.Message.Text)}, warning: cmp.Or(r.Level, levels[r.RuleID]) != "error"}
		if len(r.Locations) > 0 {
			at := r.Locations[0].PhysicalLocation
			f.File, f.Line = at.ArtifactLocation.URI, at.Region.StartLine
			if u, err := url.Parse(f.File); err == nil {
				f.File = u.Path
			}
		}
		f.File, f.Kind = text.Clean(f.File), f.Rule+": "+general(f.Message)
		f.lines = []string{fmt.Sprintf("%s:%d: error[%s]: %s", f.File, f.Line, f.Rule, f.Message)}
		s.add(f)
	}
}
