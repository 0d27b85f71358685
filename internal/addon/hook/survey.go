package hook

import (
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Survey collects what the checks of a preview find. A hook that failed would end the preview, and hide the rest.
type Survey struct {
	mu       sync.Mutex
	findings []Finding
}

// Finding is the error of one check: a [Refusal], or why the check could not be made.
type Finding struct {
	URN resource.URN
	Err error
}

type surveyKey struct{}

// Attach returns a context whose checks report to the survey.
func (s *Survey) Attach(program *pulumi.Context) *pulumi.Context {
	return program.WithValue(surveyKey{}, s)
}

// SurveyOf returns nil if no survey is attached.
func SurveyOf(program *pulumi.Context) *Survey {
	survey, _ := program.Value(surveyKey{}).(*Survey)
	return survey
}

// Record notes the result of a check, unless that is nil.
func (s *Survey) Record(urn resource.URN, err error) {
	if err == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.findings = append(s.findings, Finding{URN: urn, Err: err})
}

// Findings lists what was recorded.
func (s *Survey) Findings() []Finding {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.findings)
}
