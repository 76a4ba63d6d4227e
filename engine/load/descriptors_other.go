//go:build !linux

package load

func reserveDescriptors(int) {}
