package config

import (
	"maps"
	"strings"
	"testing"
)

func decodeService(text string) (Service, error) {
	settings, err := Parse("f.yaml", []byte("services:\n a:\n  "+strings.ReplaceAll(text, "\n", "\n  ")))
	return settings.Services["a"], err
}

func TestKubernetesIsAStringOrAMapping(t *testing.T) {
	for text, want := range map[string]Kubernetes{
		"kubernetes: deployment/x":                       {Workload: "deployment/x"},
		"kubernetes: {workload: sts/x, namespace: shop}": {Workload: "sts/x", Namespace: "shop"},
	} {
		if service, err := decodeService(text); err != nil || *service.Kubernetes != want {
			t.Errorf("%s: %+v, %v", text, service.Kubernetes, err)
		}
	}
	for _, text := range []string{"kubernetes: {workloud: x}", "kubernetes: [x]"} {
		if _, err := decodeService(text); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}

func TestAServersHeadersStayAsTyped(t *testing.T) {
	service, err := decodeService("loki:\n  url: http://localhost\n  tenant: a\n  headers: {Key: 007, Version: 1.10, Name: x}")
	if err != nil {
		t.Fatal(err)
	}
	if loki := service.Loki; loki.Tenant != "a" || !maps.Equal(loki.Headers, map[string]string{"Key": "007", "Version": "1.10", "Name": "x"}) {
		t.Errorf("%+v", loki)
	}
}
