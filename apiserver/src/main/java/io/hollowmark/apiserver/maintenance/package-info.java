/** Internal. The work that a server does without being asked. */
package io.hollowmark.apiserver.maintenance;
