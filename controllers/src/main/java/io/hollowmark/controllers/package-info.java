/** The part of kube-controller-manager that workloads need. Internal. */
package io.hollowmark.controllers;
