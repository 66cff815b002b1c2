/** Binding, provisioning, attachment and protection of persistent volumes. */
package io.hollowmark.controllers.volume;
